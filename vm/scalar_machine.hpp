// Runs bytecode on one record. It defines each instruction's result, and does all the work that is
// not worth a vector: the setup stage, single records, new partitions, and the wording of errors.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/column.hpp"
#include "runtime/text_arena.hpp"
#include "vm/environment.hpp"
#include "vm/executable.hpp"
#include "vm/scalar.hpp"

namespace partita::vm {

class ScalarMachine {
 public:
  // Runs the setup stage, and throws the Error of a check that fails there. The executable must
  // outlive the machine.
  ScalarMachine(const Executable& executable, const Bindings& bindings);
  ScalarMachine(const ScalarMachine&) = delete;
  ScalarMachine& operator=(const ScalarMachine&) = delete;

  [[nodiscard]] const Executable& executable() const { return executable_; }
  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] const Scalar& operator[](Register index) const { return registers_[index]; }

  // Each runs the row stage, and is false if the record failed: error() then says why.
  [[nodiscard]] bool run_row(std::span<const Cell> record);
  [[nodiscard]] bool run_row(std::span<const runtime::InputColumn> columns, std::size_t row);
  // Runs the render stage for the last record.
  void render();
  [[nodiscard]] const std::string& error() const { return error_; }

  // One instruction that is no Load, Present or Check. New text goes to `arena`; `columns` and
  // `row` serve the instructions that read an input themselves.
  [[nodiscard]] Scalar apply(const Instruction& instruction, const Scalar& a, const Scalar& b,
                             const Scalar& c, runtime::TextArena& arena,
                             std::span<const runtime::InputColumn> columns, std::size_t row);

 private:
  // The failed Check, or `end`.
  Register run(Register begin, Register end, runtime::TextArena& arena);
  bool finish_row();
  [[nodiscard]] std::string message_of(const Instruction& check) const;
  [[nodiscard]] const runtime::Zone& zone(std::int64_t slot) const;
  Scalar call(const Instruction& instruction, runtime::TextArena& arena,
              std::span<const runtime::InputColumn> columns, std::size_t row);

  struct Input {
    Scalar value{};
    bool is_present = false;
  };

  const Executable& executable_;
  const Bytecode& bytecode_;
  Environment environment_;
  std::vector<Scalar> registers_;
  std::vector<Input> inputs_;
  std::span<const runtime::InputColumn> columns_;
  std::size_t row_ = 0;
  runtime::TextArena setup_text_;
  runtime::TextArena row_text_;
  std::string scratch_;
  Value argument_;
  std::string error_;
};

}  // namespace partita::vm
