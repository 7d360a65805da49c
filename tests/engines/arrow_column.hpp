// Values laid out for the Arrow C data interface.
#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "partita/batch.hpp"
#include "partita/value.hpp"

namespace partita::engines {

class ArrowColumn {
 public:
  ArrowColumn(const Field& field, std::span<const Value> values);
  ArrowColumn(const ArrowColumn&) = delete;
  ArrowColumn& operator=(const ArrowColumn&) = delete;

  // Some rows of a column of records.
  [[nodiscard]] Batch slice(std::size_t begin, std::size_t rows) const;

 private:
  void append(const Value& value, const Type& type, std::size_t row);
  void add_children(const Type& type, std::span<const Value> values);

  std::string name_;
  std::string format_;
  std::vector<std::uint8_t> validity_;
  std::vector<std::int32_t> offsets_{0};
  std::vector<std::uint8_t> data_;
  std::vector<const void*> buffers_;
  std::list<ArrowColumn> children_;
  std::vector<ArrowSchema*> child_schemas_;
  std::vector<ArrowArray*> child_arrays_;
  ArrowSchema schema_{};
  ArrowArray array_{};
};

}  // namespace partita::engines
