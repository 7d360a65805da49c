// Records, as columns that stay in the host's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "partita/arrow_abi.hpp"
#include "partita/schema.hpp"

namespace partita {

// A batch copies no data: whatever it points at must outlive its use.
//
//   partita::Batch batch{times.size()};
//   batch.add("ts", times).add("user.email", emails);
//
// An array takes its meaning from the program's schema: int32 serves int, long and date (days);
// int64 serves long and timestamps (microseconds); text serves string, bytes and uuid (16 bytes).
class Batch {
 public:
  // Bit i (least significant first) is set when row i has a value. Null means that all rows have.
  using Validity = const std::uint8_t*;

  explicit Batch(std::size_t rows);
  // A struct array, as Arrow exports a record batch. The caller keeps and releases both.
  Batch(const ArrowSchema& schema, const ArrowArray& array);
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch&& other) noexcept;
  ~Batch();

  // Each throws Error unless the column has rows() values. A repeated name replaces the column.
  Batch& add(std::string_view name, std::span<const bool> values, Validity validity = nullptr);
  Batch& add(std::string_view name, std::span<const std::int32_t> values,
             Validity validity = nullptr);
  Batch& add(std::string_view name, std::span<const std::int64_t> values,
             Validity validity = nullptr);
  Batch& add(std::string_view name, std::span<const float> values, Validity validity = nullptr);
  Batch& add(std::string_view name, std::span<const double> values, Validity validity = nullptr);
  Batch& add(std::string_view name, std::span<const std::string_view> values,
             Validity validity = nullptr);
  Batch& add(std::string_view name, std::span<const std::string> values,
             Validity validity = nullptr);

  [[nodiscard]] std::size_t rows() const noexcept;

  struct Impl;
  // For Partita's own layers; Impl is not defined in any public header.
  [[nodiscard]] const Impl& impl() const noexcept { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

// The schema to compile against for such batches. Narrow and unsigned integers become int or long,
// and a dictionary the type of its values. Columns of a type that Partita lacks are left out.
[[nodiscard]] Schema schema_of(const ArrowSchema& schema);

}  // namespace partita
