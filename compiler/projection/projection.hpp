// A filter, projected onto partition paths.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "compiler/projection/value_set.hpp"
#include "compiler/unit.hpp"
#include "partita/bindings.hpp"

namespace partita::compiler {

// How many of a partition's records match, and the index of the term that decides it.
struct Answer {
  Overlap overlap = Overlap::All;
  std::size_t term = 0;
};

// As partita::ColumnRange.
struct KnownRange {
  std::string_view column;
  Cell min;
  Cell max;
  bool may_have_nulls;
  bool may_have_values;
};

class Projection {
 public:
  virtual ~Projection() = default;
  [[nodiscard]] virtual Answer answer(std::string_view path,
                                      std::span<const KnownRange> ranges) = 0;
};

// Neither keeps a reference to its arguments.
[[nodiscard]] std::unique_ptr<Projection> project(const Unit& unit, const Bindings& bindings);
// Onto folders of an unknown strategy.
[[nodiscard]] std::unique_ptr<Projection> project_on_folders(const grammar::Filter& filter,
                                                             const Bindings& bindings);

}  // namespace partita::compiler
