#include "compiler/fields.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/macros.hpp"
#include "compiler/time.hpp"
#include "runtime/calendar.hpp"
#include "runtime/hash.hpp"
#include "runtime/text.hpp"

namespace partita::compiler {
namespace {

struct LoweredField {
  Node value = 0;
  std::optional<Node> text{};               // by default the value's own
  std::optional<std::vector<Node>> keys{};  // what determines the value; by default itself
};

class FieldLowering {
 public:
  FieldLowering(Graph& graph, const Unit& unit, Node is_kept)
      : graph_{graph}, unit_{unit}, is_kept_{is_kept} {}

  void add(const grammar::StrategyField& field) {
    const Type type = field_type(unit_, field);
    source_ = checked_source(unit_, field).value_or(Field{});
    present_ = source_.name.empty() ? graph_.boolean(true) : presence(graph_, source_);
    applies_ = graph_.all(present_, is_kept_);

    const LoweredField lowered = field.uses_time() ? of_time(field) : of_value(field, type);
    const Node text = lowered.text ? *lowered.text : graph_.to_text(lowered.value, type);
    graph_.program().fields.push_back({{field.name, type}, lowered.value, present_, text});
    std::vector<Node> keys = lowered.keys.value_or(std::vector{lowered.value});
    if (keys.empty()) keys.push_back(graph_.i32(0));
    for (const Node key : keys) graph_.program().keys.push_back({key, present_});
  }

 private:
  struct LoadedTime {
    TimeColumn source;
    bool is_utc;
    Time time;
  };

  // Fields of one source share its time, and its check.
  Time time_of(const grammar::StrategyField& field) {
    const auto offset = field.is_transform() || !field.uses_time()
                            ? std::optional<std::int64_t>{0}
                            : unit_.strategy.zone.fixed_offset();
    const TimeColumn source{source_, field.unit, field.parse};
    for (const LoadedTime& loaded : times_) {
      if (loaded.source == source && loaded.is_utc == (offset == 0)) return loaded.time;
    }
    const Frame frame = offset ? Frame{.offset = *offset} : Frame{vm::ZoneSlot::Strategy};
    times_.push_back({source, offset == 0, load_time(graph_, source, frame, applies_)});
    return times_.back().time;
  }

  LoweredField padded(Node value, std::int64_t digits) {
    return {value, graph_.emit(Op::PadDigits, RegisterType::Text, {value}, digits)};
  }

  LoweredField of_time(const grammar::StrategyField& field) {
    using enum grammar::FieldKind;
    const Time time = time_of(field);
    switch (field.kind) {
      case Year: return {split_date(graph_, time.days).year};
      case Month: return padded(split_date(graph_, time.days).month, 2);
      case Day: return padded(split_date(graph_, time.days).day, 2);
      case Hour: return padded(graph_.div(time.millis, runtime::kMillisPerHour), 2);
      case Minute:
        return padded(graph_.mod(graph_.div(time.millis, runtime::kMillisPerMinute), 60), 2);
      case DateFormat: return formatted(time, field.format);
      case DateMacro: {
        const LoweredMacro macro =
            lower_macro(graph_, field.macro_source, field.macro, time, applies_);
        return {macro.text, macro.text, format_keys(graph_, macro.result, field.macro.letters)};
      }
      default: {
        LoweredField lowered = formatted(time, transform_pattern(field.kind));
        lowered.value = units_since_1970(field.kind, time);
        return lowered;
      }
    }
  }

  LoweredField formatted(const Time& time, std::string_view pattern) {
    const std::string letters = letters_of(pattern);
    const Node text = format_time(graph_, time, pattern, letters);
    return {text, text, format_keys(graph_, time, letters)};
  }

  Node units_since_1970(grammar::FieldKind kind, const Time& time) {
    if (kind == grammar::FieldKind::IcebergDay) return time.days;
    if (kind == grammar::FieldKind::IcebergHour) {
      return graph_.add(graph_.times(time.days, 24),
                        graph_.div(time.millis, runtime::kMillisPerHour));
    }
    const DateParts date = split_date(graph_, time.days);
    if (kind == grammar::FieldKind::IcebergYear) return graph_.plus(date.year, -1970);
    return graph_.plus(month_number(graph_, date), -1970 * 12);
  }

  LoweredField of_value(const grammar::StrategyField& field, const Type& type) {
    using enum grammar::FieldKind;
    switch (field.kind) {
      case Hash: return {bucket(java_hash(field.hashes_as_avro), field.count)};
      case IcebergBucket: return {bucket(murmur_hash(), field.count)};
      case Range: return floored(field, type);
      case IcebergTruncate: return truncated(field, type);
      case Provided: return {provided({field.name, type})};
      case Custom: return {call(field, type)};
      case IcebergVoid: return null_of(type);
      default:
        // Only the years 1 to 9999 have a spelling.
        if (type.kind >= Kind::Date) time_of(field);
        return {load(graph_, source_)};
    }
  }

  Node unary(Op op, RegisterType type, Node operand, std::int64_t imm = 0) {
    return graph_.emit(op, type, {operand}, imm);
  }

  Node bucket(Node hash, std::int64_t count) {
    return unary(Op::Bucket, RegisterType::I32, hash, count);
  }

  Node java_hash(bool as_avro) {
    if (source_.type.is_nested()) {
      return graph_.emit(as_avro ? Op::HashNestedAvro : Op::HashNested, RegisterType::I32, {},
                         graph_.input_index(source_));
    }
    const Node value = load(graph_, source_);
    const auto of_long = [&](Node bits) { return unary(Op::HashLong, RegisterType::I32, bits); };
    const auto of_text = [&](Node text, runtime::TextHash style) {
      return unary(Op::HashText, RegisterType::I32, text, static_cast<std::int64_t>(style));
    };
    switch (source_.type.kind) {
      case Kind::Boolean: {
        const Node of_true = graph_.i32(1231);
        return graph_.select(value, of_true, graph_.i32(1237));
      }
      case Kind::Int:
      case Kind::Date: return value;
      case Kind::Long: return of_long(value);
      case Kind::Float: return unary(Op::FloatBits, RegisterType::I32, value);
      case Kind::Double: return of_long(unary(Op::FloatBits, RegisterType::I64, value));
      case Kind::Timestamp:
      case Kind::TimestampTz: return of_long(graph_.div(value, 1'000, RegisterType::I64));
      case Kind::Bytes: return of_text(value, runtime::TextHash::Bytes);
      case Kind::String:
        return of_text(value, as_avro ? runtime::TextHash::Avro : runtime::TextHash::Java);
      default: return of_text(graph_.to_text(value, source_.type), runtime::TextHash::Java);
    }
  }

  Node murmur_hash() {
    Node value = load(graph_, source_);
    if (source_.type.kind == Kind::Decimal)
      value = unary(Op::DecimalBytes, RegisterType::Text, value);
    if (graph_.type(value) == RegisterType::Text)
      return unary(Op::MurmurText, RegisterType::I32, value);
    return unary(Op::MurmurLong, RegisterType::I32, graph_.resize(value, RegisterType::I64));
  }

  void require_no_overflow(const grammar::StrategyField& field, const Type& type, Node too_small) {
    graph_.require(
        graph_.negate(too_small), applies_, too_small,
        {.before = runtime::in_quotes(source_.name) + " is so small that " +
                   runtime::in_quotes(field.name) + " overflows its type, " + type.name(),
         .shows_value = false});
  }

  // To a multiple of the field's count.
  LoweredField floored(const grammar::StrategyField& field, const Type& type) {
    const Node value = load(graph_, source_);
    const RegisterType result = vm::register_type(type.kind);
    const std::int64_t least = result == RegisterType::I32 ? INT32_MIN : INT64_MIN;
    if (graph_.type(value) == result && least % field.count != 0) {
      const Node first = graph_.number(result, least / field.count * field.count);
      require_no_overflow(field, type, graph_.less(value, first));
    }
    const Node quotient = graph_.div(value, field.count, graph_.type(value));
    return {.value = graph_.times(graph_.resize(quotient, result), field.count),
            .keys = std::vector{quotient}};
  }

  LoweredField truncated(const grammar::StrategyField& field, const Type& type) {
    if (type.kind == Kind::Int || type.kind == Kind::Long) return floored(field, type);
    const Node value = load(graph_, source_);
    if (type.kind != Kind::Decimal) {
      const Op op = type.kind == Kind::String ? Op::TruncateText : Op::TruncateBytes;
      return {unary(op, RegisterType::Text, value, field.count)};
    }
    const runtime::Int128 least = 1 - runtime::power_of_ten(type.precision);
    require_no_overflow(field, type,
                        graph_.less(value, graph_.wide(least / field.count * field.count)));
    return {unary(Op::TruncateDecimal, RegisterType::I128, value, field.count)};
  }

  Node provided(Field field) {
    std::vector<Field>& table = graph_.program().provided;
    table.push_back(std::move(field));
    return graph_.emit(Op::Provided, vm::register_type(table.back().type.kind), {},
                       std::ssize(table) - 1);
  }

  Node call(const grammar::StrategyField& field, const Type& type) {
    const auto function = std::ranges::find_if(unit_.functions, [&](const Function& candidate) {
      return candidate.signature.name == field.function;
    });
    std::vector<vm::Call>& calls = graph_.program().calls;
    calls.push_back({function->signature, static_cast<std::uint32_t>(graph_.input_index(source_))});
    const Node box = unary(Op::Call, RegisterType::Text, is_kept_, std::ssize(calls) - 1);
    const Node state = unary(Op::BoxState, RegisterType::I32, box);
    const Node works =
        graph_.negate(graph_.equals(state, static_cast<std::int64_t>(vm::BoxState::Failed)));
    graph_.require(works, applies_, unary(Op::Unbox, RegisterType::Text, box),
                   {.before = "the function " + runtime::in_quotes(field.function) + " failed: "});
    present_ = graph_.equals(state, static_cast<std::int64_t>(vm::BoxState::Full));
    return unary(Op::Unbox, vm::register_type(type.kind), box);
  }

  LoweredField null_of(const Type& type) {
    present_ = graph_.boolean(false);
    const Node empty = graph_.text({});
    const RegisterType held = vm::register_type(type.kind);
    if (held == RegisterType::Text) return {empty, empty};
    return {held == RegisterType::I128 ? graph_.wide(0) : graph_.number(held, 0), empty};
  }

  Graph& graph_;
  const Unit& unit_;
  Node is_kept_;
  std::vector<LoadedTime> times_;
  // Of the field being added.
  Field source_;
  Node present_ = 0;
  Node applies_ = 0;
};

}  // namespace

std::string_view transform_pattern(grammar::FieldKind kind) {
  switch (kind) {
    case grammar::FieldKind::IcebergYear: return "yyyy";
    case grammar::FieldKind::IcebergMonth: return "yyyy-MM";
    case grammar::FieldKind::IcebergDay: return "yyyy-MM-dd";
    case grammar::FieldKind::IcebergHour: return "yyyy-MM-dd-HH";
    default: return {};
  }
}

void lower_fields(Graph& graph, const Unit& unit, Node is_kept) {
  FieldLowering lowering{graph, unit, is_kept};
  for (const grammar::StrategyField& field : unit.strategy.fields) lowering.add(field);
}

}  // namespace partita::compiler
