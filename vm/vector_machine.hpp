// Runs the row stage a vector at a time: each instruction over some hundreds of records, so that
// its dispatch costs nothing and its arrays stay in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "runtime/text_arena.hpp"
#include "vm/kernels/kernels.hpp"
#include "vm/loader.hpp"
#include "vm/native.hpp"
#include "vm/scalar_machine.hpp"

namespace partita::vm {

class VectorMachine {
 public:
  // `scalar` has the setup stage's results, and must outlive this.
  explicit VectorMachine(ScalarMachine& scalar);
  VectorMachine(const VectorMachine&) = delete;
  VectorMachine& operator=(const VectorMachine&) = delete;

  // The most rows of one run; a multiple of kBlockRows.
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  // `native` may be null.
  void run(std::span<const runtime::InputColumn> columns, std::size_t first, std::size_t rows,
           NativeCode native);

  // After a run: its rows, the arrays of `match` and the keys, and the rows that failed.
  [[nodiscard]] const Stretch& stretch() const { return stretch_; }
  [[nodiscard]] const void* array(Register index) const { return registers_[index]; }
  [[nodiscard]] const std::uint64_t* mask(Register index) const {
    return static_cast<const std::uint64_t*>(registers_[index]);
  }
  [[nodiscard]] const std::uint64_t* failed() const { return failed_.data(); }

  // For the caller to spread over its own work on this vector.
  void prefetch_next() { ahead_.fetch_some(); }

 private:
  struct Step {
    Kernel kernel = nullptr;
    Divider divider{};
    void* own_array = nullptr;
  };

  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };

  void allocate_arrays();
  void load();
  void step(Register index);
  void step_by_rows(Register index);
  static void step_for_native(const Frame* frame, Register index) noexcept;

  ScalarMachine& scalar_;
  const Bytecode& bytecode_;
  std::size_t capacity_;
  std::unique_ptr<CacheLine[]> memory_;
  std::vector<void*> registers_;
  std::vector<Step> steps_;  // by register
  std::vector<Register> loads_;
  std::vector<Register> computed_;
  std::vector<std::uint64_t> failed_;
  runtime::TextArena text_;
  Frame frame_;

  std::span<const runtime::InputColumn> columns_;
  Stretch stretch_;
  Prefetcher ahead_;
  std::exception_ptr thrown_;  // cannot unwind through native code, so it waits here
};

}  // namespace partita::vm
