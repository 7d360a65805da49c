#include "compiler/macros.hpp"

#include <algorithm>
#include <string>

#include "runtime/calendar.hpp"
#include "runtime/text.hpp"

namespace partita::compiler {
namespace {

constexpr std::int64_t kHour = runtime::kMillisPerHour;
constexpr std::int64_t kDay = runtime::kMillisPerDay;
// Steps may leave the years 1 to 9999 and come back, as far as the calendar instructions reach.
constexpr std::int32_t kLastStepYear = 19'999;
// Any longer move is out of range from anywhere, so amounts are cut to these and never wrap.
constexpr std::int64_t kLongestDays = 8'000'000;
constexpr std::int64_t kLongestMonths = 300'000;
constexpr std::int64_t kMaxOffsetHours = 18;

std::int64_t cut_to(std::int64_t amount, std::int64_t longest) {
  return std::clamp(amount, -longest, longest);
}

// A time on its way through a macro's operations.
class MacroCursor {
 public:
  MacroCursor(Graph& graph, const Time& start)
      : graph_{graph},
        time_{start},
        in_calendar_{graph.boolean(true)},
        offset_fits_{in_calendar_} {}

  [[nodiscard]] const Time& time() const { return time_; }
  [[nodiscard]] Node offset_fits() const { return offset_fits_; }

  // The years that it can have reached are tracked, so that most macros need one test or none.
  Node in_calendar() {
    if (first_year_ >= 1 && last_year_ <= 9999) return in_calendar_;
    return graph_.all(in_calendar_,
                      graph_.within(time_.days, runtime::kFirstDay, runtime::kLastDay));
  }

  void go_to_last_day() {
    set_days(make_date(graph_, month_number(graph_, date()), graph_.i32(31)));
  }

  void apply(const grammar::MacroOperation& operation) {
    const auto& [symbol, amount, unit, span] = operation;
    if (unit == 'z') return change_offset(symbol, amount);
    if (symbol == '+' || symbol == '-') return move(unit, symbol == '+' ? amount : -amount);
    if (std::string_view{"yMQq"}.find(unit) != std::string_view::npos) return set_month(operation);
    if (std::string_view{"dDEFwW"}.find(unit) != std::string_view::npos) return set_day(operation);
    set_time_of_day(operation);
  }

 private:
  DateParts date() { return split_date(graph_, time_.days); }

  // The wall clock has moved, and the zone has the last word on it.
  void set_wall(Node days, Node millis) {
    time_.days = days;
    time_.millis = millis;
    if (!time_.zone) return;
    const Node instant =
        graph_.emit(Op::ZoneInstant, RegisterType::I64, {wall_of(graph_, time_), time_.offset},
                    static_cast<std::int64_t>(*time_.zone));
    time_ = time_at(graph_, instant, *time_.zone);
  }

  void set_days(Node days) { set_wall(days, time_.millis); }

  // Widens the years reached by a move, and is true if they may now be out of reach.
  bool may_escape(std::int64_t amount, std::int64_t per_year) {
    first_year_ += runtime::floor_div(std::min<std::int64_t>(amount, 0), per_year);
    last_year_ -= runtime::floor_div(-std::max<std::int64_t>(amount, 0), per_year);
    const bool may = first_year_ < 0 || last_year_ > kLastStepYear;
    first_year_ = std::max<std::int64_t>(first_year_, 0);
    last_year_ = std::min<std::int64_t>(last_year_, kLastStepYear);
    return may;
  }

  // The time has moved by some days between these two.
  void note_move(std::int64_t least, std::int64_t most) {
    const bool may_precede = may_escape(std::min<std::int64_t>(least, 0), 365);
    if (!may_escape(std::max<std::int64_t>(most, 0), 365) && !may_precede) return;
    const Node fits = graph_.within(time_.days, runtime::days_from_civil({0, 1, 1}),
                                    runtime::days_from_civil({kLastStepYear, 12, 31}));
    in_calendar_ = graph_.all(in_calendar_, fits);
  }

  void move(char unit, std::int64_t amount) {
    switch (unit) {
      case 'y': return move_months(amount * 12, unit);
      case 'M': return move_months(amount, unit);
      case 'Q':
      case 'q': return move_months(amount * 3, unit);
      case 'd':
      case 'D':
      case 'E': return move_days(amount);
      case 'F':
      case 'w':
      case 'W': return move_days(amount * 7);
      default: return move_instant(amount * length_of(unit));
    }
  }

  static std::int64_t length_of(char unit) { return finest_unit({&unit, 1}); }

  void move_months(std::int64_t amount, char unit) {
    amount = cut_to(amount, kLongestMonths);
    const DateParts from = date();
    Node months = month_number(graph_, from);
    if (unit == 'Q' || unit == 'q') {
      months = graph_.plus(graph_.times(graph_.div(months, 3), 3), unit == 'q' ? 2 : 0);
    }
    months = graph_.plus(months, amount);
    if (may_escape(amount, 12)) {
      in_calendar_ = graph_.all(in_calendar_, graph_.within(months, 0, kLastStepYear * 12 + 11));
    }
    set_days(make_date(graph_, months, from.day));
  }

  void move_days(std::int64_t amount) {
    amount = cut_to(amount, kLongestDays);
    set_days(graph_.plus(time_.days, amount));
    note_move(amount, amount);
  }

  void move_instant(std::int64_t amount) {
    amount = cut_to(amount, kLongestDays * kDay);
    const std::int64_t days = runtime::floor_div(amount, kDay);
    if (time_.zone) {
      const Node instant = graph_.subtract(wall_of(graph_, time_), time_.offset);
      time_ = time_at(graph_, graph_.plus(instant, amount), *time_.zone);
      note_move(days - 2, days + 2);
    } else {
      time_.days = graph_.plus(time_.days, days);
      carry(graph_.plus(time_.millis, amount - days * kDay));
      note_move(days, days + 1);
    }
  }

  // Takes milliseconds that may lie outside the day.
  void carry(Node millis) {
    time_.days = graph_.add(time_.days, graph_.div(millis, kDay));
    time_.millis = graph_.mod(millis, kDay);
  }

  void change_offset(char symbol, std::int64_t hours) {
    Node offset = graph_.i64(symbol == '~' ? hours * kHour : 0);
    if (symbol == '+' || symbol == '-') {
      hours = cut_to(symbol == '+' ? hours : -hours, 3 * kMaxOffsetHours);
      offset = graph_.plus(time_.offset, hours * kHour);
      const Node fits = graph_.within(offset, -kMaxOffsetHours * kHour, kMaxOffsetHours * kHour);
      offset_fits_ = graph_.all(offset_fits_, fits);
    }
    const Node change = graph_.resize(graph_.subtract(offset, time_.offset), RegisterType::I32);
    carry(graph_.add(time_.millis, change));
    time_.offset = offset;
    time_.zone.reset();
    note_move(-3, 3);
  }

  // What `~N` or `%N` makes of a field that counts from 1.
  Node target_of(const grammar::MacroOperation& operation, Node value) {
    if (operation.symbol == '~') return graph_.i32(operation.amount);
    return graph_.plus(graph_.mod(graph_.plus(value, -1), operation.amount), 1);
  }

  // `whole` with a field of it changed from one value to another.
  Node with_field(Node whole, Node from, Node to, std::int64_t stride) {
    return graph_.add(graph_.subtract(whole, graph_.times(from, stride)), graph_.times(to, stride));
  }

  void set_month(const grammar::MacroOperation& operation) {
    DateParts to = date();
    if (operation.unit == 'y') {
      to.year = graph_.i32(operation.amount);
      first_year_ = last_year_ = operation.amount;
    } else if (operation.unit == 'M') {
      to.month = target_of(operation, to.month);
    } else {
      const Node quarter = target_of(operation, graph_.div(graph_.plus(to.month, 2), 3));
      to.month = graph_.plus(graph_.times(quarter, 3), operation.unit == 'Q' ? -2 : 0);
    }
    set_days(make_date(graph_, month_number(graph_, to), to.day));
  }

  Node new_year(const DateParts& from) {
    return make_date(graph_, graph_.times(from.year, 12), graph_.i32(1));
  }

  // From 1, in weeks that start on Sunday; week 1 holds `first`.
  Node week_since(Node first) {
    const Node days = graph_.add(graph_.subtract(time_.days, first), weekday(graph_, first));
    return graph_.plus(graph_.div(days, 7), 1);
  }

  Node day_field(char unit, const DateParts& from) {
    switch (unit) {
      case 'd': return from.day;
      case 'D': return graph_.plus(graph_.subtract(time_.days, new_year(from)), 1);
      case 'E': return graph_.plus(weekday(graph_, time_.days), 1);
      case 'F': return graph_.div(graph_.plus(from.day, 6), 7);
      case 'w': return week_since(new_year(from));
      default: return week_since(graph_.plus(graph_.subtract(time_.days, from.day), 1));
    }
  }

  void set_day(const grammar::MacroOperation& operation) {
    const char unit = operation.unit;
    const DateParts from = date();
    const Node value = day_field(unit, from);
    const std::int64_t stride = unit == 'F' || unit == 'w' || unit == 'W' ? 7 : 1;
    Node days = with_field(time_.days, value, target_of(operation, value), stride);

    // Only the largest values can overshoot a short month or year.
    const std::int32_t wanted = operation.symbol == '~' ? operation.amount : 0;
    if ((unit == 'd' && wanted > 28) || (unit == 'F' && wanted == 5)) {
      const Node last = make_date(graph_, month_number(graph_, from), graph_.i32(31));
      days = unit == 'd' ? graph_.min(days, last)
                         : graph_.select(graph_.less(last, days), graph_.plus(days, -7), days);
    } else if (unit == 'D' && wanted == 366) {
      const Node december = graph_.plus(graph_.times(from.year, 12), 11);
      days = graph_.min(days, make_date(graph_, december, graph_.i32(31)));
    }
    set_days(days);
    if (unit == 'E' || unit == 'w' || unit == 'W') note_move(-42, 42);
  }

  void set_time_of_day(const grammar::MacroOperation& operation) {
    const char unit = operation.unit;
    const bool sets = operation.symbol == '~';
    const std::int64_t stride = length_of(unit);
    const bool is_half_day = unit == 'K' || (unit == 'h' && sets);
    const std::int64_t count = unit == 'S'                  ? 1'000
                               : unit == 's' || unit == 'm' ? 60
                               : is_half_day                ? 12
                                                            : kDay / stride;
    Node value = graph_.div(time_.millis, stride);
    if (count * stride < kDay) value = graph_.mod(value, count);
    const Node target =
        sets ? graph_.i32(operation.amount % count) : graph_.mod(value, operation.amount);
    set_wall(time_.days, with_field(time_.millis, value, target, stride));
  }

  Graph& graph_;
  Time time_;
  Node in_calendar_;
  Node offset_fits_;
  std::int64_t first_year_ = 1;
  std::int64_t last_year_ = 9999;
};

void require_of_macro(Graph& graph, Node holds, Node applies, const grammar::SourceText& source,
                      grammar::Span span, std::string_view fault) {
  if (graph.constant(holds) == 1) return;
  graph.require(holds, applies, holds,
                {.before = "the macro " + runtime::in_quotes(source.at(span)) + std::string{fault},
                 .shows_value = false,
                 .place = source.place(span)});
}

}  // namespace

LoweredMacro lower_macro(Graph& graph, const grammar::SourceText& source,
                         const grammar::Macro& macro, const Time& start, Node applies) {
  LoweredMacro lowered;
  MacroCursor cursor{graph, start};
  if (macro.starts_at_last_day) {
    cursor.go_to_last_day();
    lowered.steps.push_back(cursor.time());
  }
  for (const grammar::MacroOperation& operation : macro.operations) {
    cursor.apply(operation);
    lowered.steps.push_back(cursor.time());
  }
  require_of_macro(graph, cursor.offset_fits(), applies, source, macro.span,
                   " gives an offset of more than 18 hours");
  require_of_macro(graph, cursor.in_calendar(), applies, source, macro.span,
                   " gives a date outside the years 1 to 9999");

  lowered.result = cursor.time();
  std::vector<Node> texts;
  for (const std::string& pattern : macro.patterns) {
    const std::string& letters = macro.patterns.size() == 1 ? macro.letters : letters_of(pattern);
    texts.push_back(format_time(graph, lowered.result, pattern, letters));
  }
  lowered.text = graph.concat(std::move(texts));
  return lowered;
}

}  // namespace partita::compiler
