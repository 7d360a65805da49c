#include "compiler/terms.hpp"

#include <algorithm>
#include <utility>

#include "compiler/fields.hpp"
#include "runtime/hash.hpp"
#include "runtime/moment.hpp"
#include "runtime/text.hpp"

namespace partita::compiler {
namespace {

bool is_null_test(const grammar::Term& term) { return term.values.empty(); }

// A number that the strategy reads as a time is compared as one.
void note_time(const Unit& unit, const std::string& column, const grammar::Term& term,
               Subject& subject) {
  const Kind kind = subject.column.type.kind;
  const grammar::StrategyField* field = unit.strategy.time_field_of(column);
  if (field == nullptr || (kind != Kind::Int && kind != Kind::Long)) return;
  const auto is_time = [](const grammar::FilterValue& value) {
    return value.literal() == nullptr || runtime::parse_moment(*value.literal());
  };
  // Digits that a pattern reads have no order as times, unless every value is one.
  if (!field->parse.empty() &&
      (subject.field || is_null_test(term) || !std::ranges::all_of(term.values, is_time))) {
    return;
  }
  subject.unit = field->unit.value_or(grammar::TimeUnit::Millis);
  subject.parse = field->parse;
}

Subject field_subject(const Unit& unit, const grammar::Term& term) {
  const auto& fields = unit.strategy.fields;
  const auto field = std::ranges::find(fields, term.column, &grammar::StrategyField::name);
  if (field == fields.end()) {
    std::vector<std::string> names = unit.columns.names();
    for (const auto& other : fields) names.push_back(other.name);
    unit.filter.source.fail(term.column_span, "unknown column " + runtime::in_quotes(term.column),
                            grammar::suggestion(term.column, names, "columns"));
  }
  Subject subject{.column = {field->name, field_type(unit, *field)},
                  .field = field - fields.begin(),
                  .kind = field->kind};
  if (field->is_identity()) note_time(unit, field->source, term, subject);
  return subject;
}

class TermLowering {
 public:
  TermLowering(Clocks& clocks, const grammar::SourceText& source, const grammar::Term& term,
               const Subject& subject)
      : clocks_{clocks}, graph_{clocks.graph()}, source_{source}, term_{term}, subject_{subject} {}

  Node lower() {
    const Node present = subject_.field ? graph_.program().fields[*subject_.field].present
                                        : presence(graph_, subject_.column);
    if (term_.comparison == grammar::Comparison::IsNull) return graph_.negate(present);
    if (term_.comparison == grammar::Comparison::IsNotNull) return present;

    value_ = compared_value();
    known_ = present;
    Node holds = comparison();
    // A record whose time cannot be read must reach the strategy, which reports it.
    if (!subject_.parse.empty()) holds = graph_.any(holds, graph_.equals(value_, vm::kNoTime));
    return graph_.all(known_, holds);
  }

 private:
  Node compared_value() {
    if (!subject_.parse.empty()) return parse_time(graph_, {subject_.column, {}, subject_.parse});
    const Node value = subject_.field ? graph_.program().fields[*subject_.field].value
                                      : load(graph_, subject_.column);
    const Kind kind = subject_.column.type.kind;
    if (kind == Kind::Float || kind == Kind::Double) {
      return graph_.emit(Op::FloatOrder, graph_.type(value), {value});
    }
    return subject_.unit ? graph_.resize(value, RegisterType::I64) : value;
  }

  // Of a value without which the term cannot be true.
  Bounds needed(const grammar::FilterValue& value) {
    const Bounds bounds = lower_bounds(clocks_, source_, value, subject_);
    if (value.literal() == nullptr) known_ = graph_.all(known_, bounds.present);
    return bounds;
  }

  Node comparison() {
    using enum grammar::Comparison;
    if (term_.comparison == In || term_.comparison == Equal) return membership(false);
    if (term_.comparison == NotIn || term_.comparison == NotEqual) {
      return graph_.negate(membership(true));
    }
    const Bounds bounds = needed(term_.values.front());
    switch (term_.comparison) {
      case Less: return graph_.less(value_, bounds.first);
      case LessEqual: return graph_.negate(graph_.less(bounds.last, value_));
      case Greater: return graph_.less(bounds.last, value_);
      case GreaterEqual: return graph_.negate(graph_.less(value_, bounds.first));
      default: return between(bounds.first, needed(term_.values.back()).last);
    }
  }

  [[nodiscard]] bool is_number() const {
    return graph_.type(value_) == RegisterType::I32 || graph_.type(value_) == RegisterType::I64;
  }

  Node between(Node first, Node last) {
    if (first == last) return graph_.equal(value_, first);
    if (is_number()) return graph_.emit(Op::InRange, RegisterType::Bool, {value_, first, last});
    const Node is_below = graph_.less(value_, first);
    return graph_.negate(graph_.any(is_below, graph_.less(last, value_)));
  }

  // Constants go to one sorted set, so a long list costs a record little.
  Node membership(bool needs_all) {
    std::vector<std::int64_t> numbers;
    std::vector<std::string> texts;
    Node found = graph_.boolean(false);
    for (const grammar::FilterValue& value : term_.values) {
      const Bounds bounds =
          needs_all ? needed(value) : lower_bounds(clocks_, source_, value, subject_);
      const vm::Instruction first = graph_[bounds.first];
      const bool joins_set = term_.values.size() > 2 && bounds.first == bounds.last;
      if (joins_set && first.op == Op::Const && is_number()) {
        numbers.push_back(first.imm);
      } else if (joins_set && first.op == Op::ConstBytes) {
        texts.push_back(set_member(first));
      } else {
        found = graph_.any(found, graph_.all(bounds.present, between(bounds.first, bounds.last)));
      }
    }
    if (!numbers.empty()) found = graph_.any(found, graph_.among(value_, std::move(numbers)));
    if (texts.empty()) return found;
    const Node text = graph_.type(value_) == RegisterType::Text
                          ? value_
                          : graph_.emit(Op::DecimalBytes, RegisterType::Text, {value_});
    return graph_.any(found, graph_.among(text, std::move(texts)));
  }

  [[nodiscard]] std::string set_member(const vm::Instruction& constant) const {
    const std::string& bytes = graph_.program().texts[static_cast<std::size_t>(constant.imm)];
    if (constant.type == RegisterType::Text) return bytes;
    runtime::Int128 unscaled = static_cast<signed char>(bytes.back());
    for (std::size_t i = bytes.size() - 1; i-- > 0;) {
      unscaled = unscaled * 256 + static_cast<unsigned char>(bytes[i]);
    }
    std::array<char, 16> storage{};
    return std::string{runtime::decimal_bytes(unscaled, storage)};
  }

  Clocks& clocks_;
  Graph& graph_;
  const grammar::SourceText& source_;
  const grammar::Term& term_;
  const Subject& subject_;
  Node value_ = 0;
  Node known_ = 0;
};

}  // namespace

Subject subject_of(const Unit& unit, const grammar::Term& term) {
  auto column = unit.columns.find(term.column);
  if (!column) return field_subject(unit, term);
  if (column->type.is_nested() && !is_null_test(term)) {
    unit.filter.source.fail(term.column_span,
                            runtime::in_quotes(term.column) + " is " + column->type.name() +
                                ", which cannot be compared",
                            column->type.kind == Kind::Record
                                ? "name one of its fields, with a dot"
                                : "only `is null` and `is not null` apply to it");
  }
  Subject subject{std::move(*column)};
  note_time(unit, term.column, term, subject);
  return subject;
}

Node lower_term(Clocks& clocks, const grammar::SourceText& source, const grammar::Term& term,
                const Subject& subject) {
  return TermLowering{clocks, source, term, subject}.lower();
}

}  // namespace partita::compiler
