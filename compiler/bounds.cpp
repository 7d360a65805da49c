// Reads the text of a filter's value as what it is compared with.
#include <algorithm>
#include <string>

#include "compiler/fields.hpp"
#include "compiler/terms.hpp"
#include "runtime/calendar.hpp"
#include "runtime/moment.hpp"
#include "runtime/text.hpp"
#include "runtime/time_pattern.hpp"

namespace partita::compiler {
namespace {

class BoundsLowering {
 public:
  BoundsLowering(Clocks& clocks, const grammar::SourceText& source,
                 const grammar::FilterValue& value, const Subject& subject)
      : clocks_{clocks},
        graph_{clocks.graph()},
        source_{source},
        value_{value},
        literal_{value.literal()},
        subject_{subject},
        type_{subject.column.type} {}

  Bounds lower() {
    if (subject_.kind == grammar::FieldKind::IcebergDay || type_.kind == Kind::Date) return day();
    if (!transform_pattern(subject_.kind).empty()) return path_text();
    if (type_.kind > Kind::Date || subject_.unit) return time();
    return literal_ != nullptr ? constant() : parsed();
  }

 private:
  [[nodiscard]] std::string expectation() const {
    const std::string_view pattern = transform_pattern(subject_.kind);
    if (!pattern.empty()) return "a time written as " + std::string{pattern};
    if (type_.kind >= Kind::Date || subject_.unit) return "a date or time";
    return "a value of the type " + type_.name();
  }

  [[nodiscard]] std::string advice() const {
    if (!transform_pattern(subject_.kind).empty()) return "write it as its folder does";
    if (type_.kind >= Kind::Date || subject_.unit) {
      return literal_ != nullptr ? "write 2024-02-29, '2024-02-29 10:00' or ISO 8601"
                                 : "use a format such as yyyyMMdd or yyyy-MM-dd HH:mm";
    }
    if (type_.kind == Kind::Boolean) return "write true or false";
    if (type_.kind == Kind::Bytes) return "bytes are written in base64";
    const bool is_date = literal_ != nullptr && runtime::parse_moment(*literal_);
    return is_date && type_.kind == Kind::Long
               ? "a long is a time only if the strategy uses it as one"
               : "";
  }

  [[nodiscard]] std::string complaint() const {
    return runtime::in_quotes(subject_.column.name) + " needs " + expectation() + ", not ";
  }

  [[noreturn]] void refuse() const {
    source_.fail(value_.span, complaint() + runtime::in_quotes(*literal_), advice());
  }

  // A literal has been checked already, but a macro's text is known only when the clocks are.
  void require(Node holds, const Nullable& text) {
    if (literal_ != nullptr) return;
    graph_.require(holds, text.present, text.value,
                   {.code = ErrorCode::Filter,
                    .before = complaint(),
                    .place = source_.place(value_.span),
                    .hint = advice()});
  }

  Nullable expanded() { return clocks_.expand(source_, value_); }
  Bounds point(Node value) { return {value, value, graph_.boolean(true)}; }
  [[nodiscard]] bool is_float() const {
    return type_.kind == Kind::Float || type_.kind == Kind::Double;
  }

  Bounds constant() {
    const auto value = runtime::parse_value(*literal_, type_);
    if (!value || value->is_null()) refuse();
    const RegisterType held = vm::register_type(type_.kind);
    vm::Scalar scalar = vm::to_scalar(runtime::cell_of(*value), type_.kind);
    if (is_float()) scalar.number = *vm::fold({Op::FloatOrder, held}, scalar.number, 0, 0);
    // A time's unit may need more digits than an int has, so it is compared as a long.
    return point(graph_.scalar(scalar, subject_.unit ? RegisterType::I64 : held));
  }

  Bounds parsed() {
    const Nullable text = expanded();
    if (type_.kind == Kind::String) return {text.value, text.value, text.present};
    const Node box =
        graph_.emit(Op::ParseValue, RegisterType::Text, {text.value}, graph_.type_index(type_));
    const Node state = graph_.emit(Op::BoxState, RegisterType::I32, {box});
    require(graph_.equals(state, static_cast<std::int64_t>(vm::BoxState::Full)), text);
    Node value = graph_.emit(Op::Unbox, vm::register_type(type_.kind), {box});
    if (is_float()) value = graph_.emit(Op::FloatOrder, graph_.type(value), {value});
    return {value, value, text.present};
  }

  // Whether the literal is a plain number, where a time could stand too.
  [[nodiscard]] bool is_raw_number() const {
    if (literal_ == nullptr || runtime::parse_moment(*literal_)) return false;
    if (type_.kind >= Kind::Date) refuse();
    return true;
  }

  // In microseconds.
  Bounds moment(bool on_wall_clock) {
    const Nullable text = expanded();
    const std::int64_t flags = on_wall_clock ? vm::kMomentWall : 0;
    const Node first = graph_.emit(Op::ParseMoment, RegisterType::I64, {text.value}, flags);
    require(graph_.negate(graph_.equals(first, vm::kNoTime)), text);
    return {first,
            graph_.emit(Op::ParseMoment, RegisterType::I64, {text.value}, flags | vm::kMomentLast),
            text.present};
  }

  Bounds day() {
    if (is_raw_number()) return constant();
    if (literal_ != nullptr) {
      const runtime::Moment written = *runtime::parse_moment(*literal_);
      if (!written.offset_seconds) return point(graph_.i32(written.days));
    }
    const Bounds micros = moment(true);
    const Node days = graph_.div(micros.first, runtime::kMicrosPerDay);
    return {days, days, micros.present};
  }

  Bounds time() {
    if (is_raw_number()) return constant();
    const Bounds micros = moment(type_.kind == Kind::Timestamp);
    if (!subject_.unit || subject_.unit == grammar::TimeUnit::Micros) return micros;
    if (subject_.unit == grammar::TimeUnit::Nanos) return nanos(micros);
    // A time between two counts stands for none: its first is then after its last.
    const std::int64_t step = subject_.unit == grammar::TimeUnit::Seconds ? 1'000'000 : 1'000;
    return {graph_.div(graph_.plus(micros.first, step - 1), step, RegisterType::I64),
            graph_.div(micros.last, step, RegisterType::I64), micros.present};
  }

  // A long of nanoseconds spans only the years 1677 to 2262, so other times become its ends.
  Bounds nanos(const Bounds& micros) {
    const auto scaled = [&](Node count, Node extra) {
      const Node is_late = graph_.less(graph_.i64(INT64_MAX / 1'000 - 1), count);
      const Node is_early = graph_.less(count, graph_.i64(INT64_MIN / 1'000));
      const Node exact = graph_.add(graph_.times(count, 1'000), extra);
      const Node early = graph_.select(is_early, graph_.i64(INT64_MIN), exact);
      return graph_.select(is_late, graph_.i64(INT64_MAX), early);
    };
    const Node extra = graph_.i64(
        literal_ != nullptr ? runtime::parse_moment(*literal_)->nanos_of_day % 1'000 : 0);
    const Node is_instant = graph_.equal(micros.first, micros.last);
    const Node last_extra = graph_.select(is_instant, extra, graph_.i64(999));
    return {scaled(micros.first, extra), scaled(micros.last, last_extra), micros.present};
  }

  // `2024`, `2024-02` or `2024-02-29-10`, as the units since 1970.
  Bounds path_text() {
    const std::string pattern{transform_pattern(subject_.kind)};
    if (literal_ != nullptr && (literal_->size() != pattern.size() ||
                                !runtime::TimePattern{pattern}.parse(*literal_, {}))) {
      return constant();
    }
    const Nullable text = expanded();
    const Node in_utc = graph_.concat({text.value, graph_.text(" Z")});
    const Node instant = graph_.emit(Op::ParsePattern, RegisterType::I64, {in_utc},
                                     graph_.pattern_index(pattern + " X"));
    require(graph_.negate(graph_.equals(instant, vm::kNoTime)), text);
    Node units = graph_.div(instant, runtime::kMillisPerHour);
    if (subject_.kind != grammar::FieldKind::IcebergHour) {
      const DateParts date = split_date(graph_, graph_.div(instant, runtime::kMillisPerDay));
      units = graph_.plus(month_number(graph_, date), -1970 * 12);
      if (subject_.kind == grammar::FieldKind::IcebergYear) units = graph_.div(units, 12);
    }
    return {units, units, text.present};
  }

  Clocks& clocks_;
  Graph& graph_;
  const grammar::SourceText& source_;
  const grammar::FilterValue& value_;
  const std::string* literal_;
  const Subject& subject_;
  const Type& type_;
};

}  // namespace

Bounds lower_bounds(Clocks& clocks, const grammar::SourceText& source,
                    const grammar::FilterValue& value, const Subject& subject) {
  return BoundsLowering{clocks, source, value, subject}.lower();
}

}  // namespace partita::compiler
