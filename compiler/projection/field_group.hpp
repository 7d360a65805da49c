// Fields of one source that are projected together.
//
// A group answers in two steps. First it bounds the source values that a path can hold, which
// settles most paths. Where the bounds straddle the filter's values, it runs the fields' own
// bytecode over the values in doubt and sees which paths they reach. So pruning never has to invert
// a hash, a week or a macro, and cannot disagree with routing.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "compiler/projection/segment.hpp"
#include "compiler/projection/value_set.hpp"
#include "grammar/strategy.hpp"
#include "vm/executable.hpp"
#include "vm/scalar_machine.hpp"

namespace partita::compiler {

// The segments of a group's first fields; never none.
using Segments = std::span<const Segment* const>;

class FieldGroup {
 public:
  virtual ~FieldGroup() = default;

  // At least the source values that records with these segments can have.
  [[nodiscard]] virtual ValueSet bounds(Segments segments) = 0;
  // For segments whose bounds, the last asked for, lie partly in the wanted values.
  [[nodiscard]] virtual Overlap refine(Segments segments) = 0;
  // Whether its answers depend on the rules of a named zone.
  [[nodiscard]] virtual bool follows_zone_rules() const { return false; }
};

// `fields` holds the group's fields, with the strategy's options. `wanted` must outlive the group.
//
// For fields that read numbers, dates or timestamps of `source` as times in one unit.
[[nodiscard]] std::unique_ptr<FieldGroup> make_time_group(grammar::Strategy fields, Type source,
                                                          const ValueSet& wanted);
// For any other fields but `custom` and `void`.
[[nodiscard]] std::unique_ptr<FieldGroup> make_value_group(grammar::Strategy fields, Type source,
                                                           const ValueSet& wanted);

// A scan gives up, and the answer is Some, beyond this many runs more than the filter has values.
inline constexpr std::size_t kMaxScanSteps = std::size_t{1} << 16U;

// Runs fields on single values of their source.
class FieldProbe {
 public:
  FieldProbe(grammar::Strategy fields, const Type& source);

  // The key of the first `count` fields; empty if the strategy refuses the value.
  [[nodiscard]] std::string key_of(const Cell& value, std::size_t count);
  // The same for segments, none null. A number's spelling does not count: `3` is `03`.
  [[nodiscard]] static std::string key_of(Segments segments);

 private:
  vm::Executable executable_;
  vm::ScalarMachine machine_;
};

using KeySet = std::unordered_set<std::string>;

}  // namespace partita::compiler
