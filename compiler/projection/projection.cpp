#include "compiler/projection/projection.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "compiler/fields.hpp"
#include "compiler/projection/constraints.hpp"
#include "compiler/projection/field_group.hpp"

namespace partita::compiler {
namespace {

// Whether the field's directory says anything about its source.
bool is_telling(const grammar::StrategyField& field) {
  switch (field.kind) {
    case grammar::FieldKind::Custom:
    case grammar::FieldKind::IcebergVoid: return false;
    // Literal text alone could be null's own directory.
    case grammar::FieldKind::DateFormat:
      return !letters_of(field.format).empty() && field.format.find("HIVE") == std::string::npos;
    case grammar::FieldKind::DateMacro: return !field.macro.letters.empty();
    default: return true;
  }
}

ValueSet values_in(const KnownRange& range, const Type& type) {
  const auto is_bound = [&](const Cell& cell) {
    const auto* real = std::get_if<double>(&cell);
    return runtime::is_value_of(cell, type) && (real == nullptr || !std::isnan(*real));
  };
  if (!range.may_have_values) return ValueSet{{}, range.may_have_nulls};
  std::vector<Interval> values(1);
  if (is_bound(range.min)) values[0].begin = Point::of(range.min, type.kind);
  if (is_bound(range.max)) values[0].end = Point::of(range.max, type.kind).next(type.kind);
  if (type.kind == Kind::Float || type.kind == Kind::Double) {
    values.push_back({Point::of(std::numeric_limits<double>::quiet_NaN(), type.kind)});
  }
  return ValueSet{std::move(values), range.may_have_nulls};
}

class StrategyProjection final : public Projection {
 public:
  StrategyProjection(const Unit& unit, const Bindings& bindings)
      : strategy_{unit.strategy}, constraints_{constraints_of(unit, bindings)} {
    for (const grammar::StrategyField& field : strategy_.fields) {
      levels_.push_back({field_type(unit, field)});
    }
    for (const Constraint& constraint : constraints_.by_subject) {
      const ValueSet anything = ValueSet::everything();
      Judge& judge = judges_.emplace_back(Judge{&constraint, decide(constraint, anything)});
      if (constraint.subject.field) {
        judge.witnesses.push_back({{*constraint.subject.field}});
      } else {
        add_groups(judge);
      }
    }
  }

  Answer answer(std::string_view path, std::span<const KnownRange> ranges) override {
    read_path(path);
    Answer result;
    if (constraints_.opaque_term) result = {Overlap::Some, *constraints_.opaque_term};
    for (Judge& judge : judges_) {
      const Answer own = ask(judge, ranges);
      if (own.overlap == Overlap::None) return own;
      if (result.overlap == Overlap::All) result = own;
    }
    return result;
  }

 private:
  // A field's place in the path. Paths mostly come in order, so what the last one had is kept.
  struct Level {
    Type type;
    std::string_view current{};  // in the path being checked
    std::optional<std::string> escaped{};
    std::optional<Segment> segment{};  // of `escaped`
    std::size_t version = 0;           // counts its changes
  };

  // What a witness said when it had seen one more field, as that was in the given version.
  struct Statement {
    std::size_t version;
    Answer answer;
  };

  // Fields that speak of a subject together.
  struct Witness {
    std::vector<std::size_t> fields;
    std::unique_ptr<FieldGroup> group{};  // null if the subject is the field itself
    std::vector<Statement> statements{};
  };

  struct Judge {
    const Constraint* constraint;
    Answer unaided;  // where nothing is known
    std::vector<Witness> witnesses{};
  };

  static Answer decide(const Constraint& constraint, const ValueSet& values) {
    const Overlap overlap = constraint.wanted.covers(values);
    return {overlap, overlap == Overlap::All ? 0 : constraint.deciding_term(values, overlap)};
  }

  // One group for each unit in which the column is read as a time, and one for the other fields.
  void add_groups(Judge& judge) const {
    const Subject& subject = judge.constraint->subject;
    std::map<std::optional<grammar::TimeUnit>,
             std::pair<grammar::Strategy, std::vector<std::size_t>>>
        groups;
    for (std::size_t index = 0; index < strategy_.fields.size(); ++index) {
      const grammar::StrategyField& field = strategy_.fields[index];
      if (field.source != subject.column.name || !is_telling(field)) continue;
      if (!subject.parse.empty() && field.parse != subject.parse) continue;
      const bool is_time = field.uses_time() && field.parse == subject.parse;
      auto& [members, indices] = groups[is_time ? field.unit.value_or(grammar::TimeUnit::Millis)
                                                : std::optional<grammar::TimeUnit>{}];
      members.fields.push_back(field);
      // The subject is then the instant, already parsed.
      if (is_time) members.fields.back().parse.clear();
      indices.push_back(index);
    }
    const Type type = subject.parse.empty() ? subject.column.type : Type{Kind::Long};
    for (auto& [unit, group] : groups) {
      auto& [members, indices] = group;
      members.zone = strategy_.zone;
      members.paths = strategy_.paths;
      const auto make = unit ? make_time_group : make_value_group;
      judge.witnesses.push_back(
          {std::move(indices), make(std::move(members), type, judge.constraint->wanted)});
    }
  }

  void read_path(std::string_view path) {
    for (depth_ = 0; depth_ < levels_.size(); ++depth_) {
      const std::string& name = strategy_.fields[depth_].name;
      const std::string_view folder = take_folder(path);
      if (!folder.starts_with(name) || !folder.substr(name.size()).starts_with('=')) return;
      levels_[depth_].current = folder.substr(name.size() + 1);
    }
  }

  // A segment is decoded only when it is needed.
  const Level& level_at(std::size_t field) {
    Level& level = levels_[field];
    if (level.escaped != level.current) {
      level.escaped = level.current;
      level.segment =
          read_segment(level.current, strategy_.fields[field], level.type, strategy_.paths);
      ++level.version;
    }
    return level;
  }

  Answer ask(Judge& judge, std::span<const KnownRange> ranges) {
    const Subject& subject = judge.constraint->subject;
    Answer answer = judge.unaided;
    const auto range = std::ranges::find(ranges, subject.column.name, &KnownRange::column);
    const bool has_range = range != ranges.end() && !subject.field && subject.parse.empty();
    if (has_range) answer = decide(*judge.constraint, values_in(*range, subject.column.type));
    const bool is_bounded = has_range && range->min != Cell{} && range->max != Cell{};
    for (Witness& witness : judge.witnesses) {
      if (answer.overlap != Overlap::Some) break;
      if (is_bounded && witness.group->follows_zone_rules()) continue;
      answer = hear(witness, *judge.constraint, answer);
    }
    return answer;
  }

  // Field by field, since a year that settles it does so for all its days.
  Answer hear(Witness& witness, const Constraint& constraint, Answer answer) {
    std::vector<Statement>& said = witness.statements;
    segments_.clear();
    for (const std::size_t field : witness.fields) {
      if (field >= depth_ || answer.overlap != Overlap::Some) break;
      const Level& level = level_at(field);
      if (!level.segment) break;
      const std::size_t index = segments_.size();
      segments_.push_back(&*level.segment);
      if (index == said.size() || said[index].version != level.version) {
        said.resize(index);
        said.push_back({level.version, weigh(witness.group.get(), constraint)});
      }
      answer = said[index].answer;
    }
    return answer;
  }

  Answer weigh(FieldGroup* group, const Constraint& constraint) const {
    if (group == nullptr) {
      const Type& type = constraint.subject.column.type;
      return decide(constraint, values_in(*segments_.front(), type, strategy_.paths));
    }
    Answer answer = decide(constraint, group->bounds(segments_));
    if (answer.overlap == Overlap::Some) answer.overlap = group->refine(segments_);
    return answer;
  }

  grammar::Strategy strategy_;
  Constraints constraints_;
  std::vector<Level> levels_;
  std::vector<Judge> judges_;
  std::size_t depth_ = 0;  // the fields that the current path gives
  std::vector<const Segment*> segments_;
};

}  // namespace

std::unique_ptr<Projection> project(const Unit& unit, const Bindings& bindings) {
  return std::make_unique<StrategyProjection>(unit, bindings);
}

}  // namespace partita::compiler
