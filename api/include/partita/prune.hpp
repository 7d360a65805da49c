// Tells from a partition's path whether its records can match a filter.
//
//   partita::Pruner pruner{partita::compile({.strategy = json, .filter = text, .schema = schema})};
//   if (pruner.check("year=2024/month=02").match == partita::Match::None) skip_the_folder();
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "partita/bindings.hpp"
#include "partita/program.hpp"
#include "partita/value.hpp"

namespace partita {

// How many of the records can match. Some is the answer wherever nothing can be deduced.
enum class Match : std::uint8_t { None, Some, All };

struct Verdict {
  Match match = Match::Some;
  // An index into Pruner::terms(): for None a term that rules the records out, and for Some one
  // that they must still be tested against.
  std::size_t term = 0;
};

// What is known of a column in a file or a row group. The bounds are inclusive, of the column's
// type in the schema, and null where unknown. NaN may always lie outside them.
struct ColumnRange {
  std::string_view column;
  Cell min{};
  Cell max{};
  bool may_have_nulls = true;
  bool may_have_values = true;
};

// Use one for each thread: it remembers what it has worked out.
class Pruner {
 public:
  // Projects the program's filter through its strategy. Without a filter every answer is All.
  // `provided` values are read from the paths, so the bindings need none.
  explicit Pruner(const Program& program, const Bindings& bindings = {});
  // For `name=value` folders of an unknown strategy, in the hive style. Their values are text, or
  // null; an unquoted number in the filter compares with a number as a number.
  [[nodiscard]] static Pruner for_folders(std::string_view filter, const Bindings& bindings = {});
  Pruner(Pruner&& other) noexcept;
  Pruner& operator=(Pruner&& other) noexcept;
  ~Pruner();

  // For the records under a partition's path, or under its first segments (even none). From the
  // first segment that is not the strategy's next field, the path tells nothing.
  //
  // `ranges` narrow the answer. The range of a time source is trusted in place of the fields that
  // depend on a named zone, whose rules may have changed since the records were written.
  [[nodiscard]] Verdict check(std::string_view path, std::span<const ColumnRange> ranges = {});

  // The filter's terms, as written.
  [[nodiscard]] std::span<const std::string> terms() const noexcept;

 private:
  struct Impl;
  explicit Pruner(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace partita
