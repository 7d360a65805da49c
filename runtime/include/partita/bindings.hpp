// The parameters of a program: what changes from run to run without a new compilation.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace partita {

// A point in time. One without an offset is read in the run's zone.
class Clock {
 public:
  using Instant = std::chrono::sys_time<std::chrono::milliseconds>;
  using Given = std::variant<std::chrono::year_month_day, Instant, std::string>;

  // NOLINTBEGIN(google-explicit-constructor): a clock is written as the date or text it is
  Clock(std::chrono::year_month_day date) : given_{date} {}
  template <typename Duration>
  Clock(std::chrono::sys_time<Duration> instant)
      : given_{std::chrono::floor<std::chrono::milliseconds>(instant)} {}
  // `2024-02-29`, `20240229`, `2024-02-29 10:00` or ISO 8601.
  Clock(std::string text) : given_{std::move(text)} {}
  Clock(const char* text) : given_{std::string{text}} {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Given& given() const noexcept { return given_; }

 private:
  Given given_;
};

struct Bindings {
  // The base of `${...}`. By default 00:00 on the day before the execution time's.
  std::optional<Clock> business_date{};
  // The base of `$[...]`. By default now, read when the bindings are applied: give it when several
  // evaluators must agree.
  std::optional<Clock> execution_time{};
  // The zone of the clocks and of a filter's times. By default the strategy's, else UTC.
  std::string zone{};
  // The text of each `provided` field, by name.
  std::map<std::string, std::string> provided{};
};

}  // namespace partita
