// A filter with its clocks bound, as the set of values that it wants of each subject.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "compiler/projection/value_set.hpp"
#include "compiler/terms.hpp"
#include "partita/bindings.hpp"

namespace partita::compiler {

// All the terms on one subject.
struct Constraint {
  struct Part {
    std::size_t term;
    ValueSet wanted;
  };

  Subject subject;
  std::vector<Part> parts{};
  ValueSet wanted{};  // by all of them

  // The term to name for this answer about these values.
  [[nodiscard]] std::size_t deciding_term(const ValueSet& values, Overlap answer) const;
};

struct Constraints {
  std::vector<Constraint> by_subject;
  // The first term that takes a clock from each record, and so says nothing about a partition.
  std::optional<std::size_t> opaque_term;
};

// Runs the setup stage of the terms' own lowering, so they mean exactly what they do for records.
[[nodiscard]] Constraints constraints_of(const Unit& unit, const Bindings& bindings);

}  // namespace partita::compiler
