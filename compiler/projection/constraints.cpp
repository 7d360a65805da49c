#include "compiler/projection/constraints.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "compiler/setup_values.hpp"

namespace partita::compiler {
namespace {

constexpr std::size_t kMaxTermsTried = 16;

// `values` has an interval for each of the term's values.
ValueSet wanted_by(grammar::Comparison comparison, std::vector<Interval> values) {
  using enum grammar::Comparison;
  switch (comparison) {
    case IsNull: return ValueSet::null_alone();
    case Equal:
    case In: return ValueSet{std::move(values)};
    case Less: return ValueSet{{{.end = values.front().begin}}};
    case LessEqual: return ValueSet{{{.end = values.front().end}}};
    case Greater: return ValueSet{{Interval{values.front().end}}};
    case GreaterEqual: return ValueSet{{Interval{values.front().begin}}};
    case Between: return ValueSet{{Interval{values.front().begin, values.back().end}}};
    default: return ValueSet{std::move(values)}.complement();
  }
}

struct ProbedTerm {
  std::size_t term;
  std::size_t constraint;
  std::size_t first_probe;  // two for each value
};

}  // namespace

std::size_t Constraint::deciding_term(const ValueSet& values, Overlap answer) const {
  for (const Part& part : std::span{parts}.first(std::min(parts.size() - 1, kMaxTermsTried))) {
    const Overlap own = part.wanted.covers(values);
    if (answer == Overlap::None ? own == Overlap::None : own != Overlap::All) return part.term;
  }
  return parts.back().term;
}

Constraints constraints_of(const Unit& unit, const Bindings& bindings) {
  Constraints constraints;
  Graph graph;
  graph.program().zone = unit.strategy.zone.name();
  Clocks clocks{graph, unit};
  std::map<std::pair<std::string, std::string>, std::size_t> by_name;
  std::vector<ProbedTerm> probed;
  for (std::size_t index = 0; index < unit.filter.terms.size(); ++index) {
    const grammar::Term& term = unit.filter.terms[index];
    if (std::ranges::any_of(term.values, [&](const auto& value) { return clocks.varies(value); })) {
      constraints.opaque_term = constraints.opaque_term.value_or(index);
      continue;
    }
    const Subject subject = subject_of(unit, term);
    const auto [found, is_new] = by_name.try_emplace({term.column, subject.parse}, by_name.size());
    if (is_new) constraints.by_subject.push_back({subject});
    probed.push_back({index, found->second, graph.probes().size()});
    for (const grammar::FilterValue& value : term.values) {
      const Bounds bounds = lower_bounds(clocks, unit.filter.source, value, subject);
      graph.probe(bounds.first);
      graph.probe(bounds.last);
    }
  }

  const SetupValues bounds{std::move(graph), bindings};
  for (const auto& [index, constraint, first_probe] : probed) {
    const grammar::Term& term = unit.filter.terms[index];
    const Kind kind = constraints.by_subject[constraint].subject.column.type.kind;
    const auto point = [&, kind](std::size_t probe) {
      return Point::of(bounds[probe], vm::register_type(kind));
    };
    std::vector<Interval> values;
    for (std::size_t probe = first_probe; values.size() < term.values.size(); probe += 2) {
      values.push_back({point(probe), point(probe + 1).next(kind)});
    }
    constraints.by_subject[constraint].parts.push_back(
        {index, wanted_by(term.comparison, std::move(values))});
  }
  for (Constraint& constraint : constraints.by_subject) {
    std::vector<const ValueSet*> sets;
    for (const Constraint::Part& part : constraint.parts) sets.push_back(&part.wanted);
    constraint.wanted = ValueSet::intersection(sets);
  }
  return constraints;
}

}  // namespace partita::compiler
