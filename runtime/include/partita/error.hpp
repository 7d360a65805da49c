// How Partita reports a problem: one exception type, and the same shape for warnings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace partita {

// The numbers are stored in artifacts: append, never renumber.
enum class ErrorCode : std::uint8_t {
  Usage = 0,  // an argument, option or binding
  Strategy = 1,
  Schema = 2,
  Filter = 3,
  Rule = 4,  // a trigger rule or its calendar
  Artifact = 5,
  Data = 6,  // a record, or a macro's result at run time
  Io = 7,
  Conflict = 8,  // what is on disk forbids the operation
};

// Where a problem lies. Every part is optional.
struct Place {
  std::string origin{};        // a file, or a spot in a JSON form such as `field 2, "buckets"`
  std::size_t line = 0;        // from 1; 0 when unknown
  std::size_t column = 0;      // from 1, in characters; 0 when unknown
  std::string excerpt{};       // the source line
  std::size_t mark_begin = 0;  // the offending bytes of `excerpt`
  std::size_t mark_length = 0;
};

struct Diagnostic {
  std::string message;
  Place place{};
  std::string hint{};  // the likely fix

  // The message, then the excerpt with a caret and the hint. Control characters are escaped, so the
  // text is safe on a terminal. It has no final newline.
  [[nodiscard]] std::string render() const;
};

// what() is the rendered diagnostic.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, Diagnostic diagnostic);
  Error(ErrorCode code, std::string_view message, std::string_view hint = {});

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  [[nodiscard]] const std::string& message() const noexcept { return diagnostic_.message; }
  [[nodiscard]] const Place& place() const noexcept { return diagnostic_.place; }
  [[nodiscard]] const std::string& hint() const noexcept { return diagnostic_.hint; }

 private:
  ErrorCode code_;
  Diagnostic diagnostic_;
};

}  // namespace partita
