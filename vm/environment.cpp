#include "vm/environment.hpp"

#include <algorithm>

#include "runtime/calendar.hpp"
#include "runtime/moment.hpp"
#include "runtime/text.hpp"
#include "runtime/value_text.hpp"

namespace partita::vm {
namespace {

using runtime::in_quotes;
using runtime::kMillisPerDay;

std::int64_t instant_given(const Clock& clock, const std::string& what, const runtime::Zone& zone) {
  if (const auto* instant = std::get_if<Clock::Instant>(&clock.given())) {
    return instant->time_since_epoch().count();
  }
  if (const auto* date = std::get_if<std::chrono::year_month_day>(&clock.given())) {
    if (!date->ok()) throw Error{ErrorCode::Usage, what + " is not in the calendar"};
    return zone.instant_of(std::chrono::sys_days{*date}.time_since_epoch().count() * kMillisPerDay);
  }
  const auto& text = std::get<std::string>(clock.given());
  const auto moment = runtime::parse_moment(runtime::trimmed(text));
  if (!moment) {
    throw Error{ErrorCode::Usage, what + ' ' + in_quotes(text) + " is no date or time",
                "write a real date, year first: 2024-02-29, 20240229, \"2024-02-29 10:00\" or "
                "2024-02-29T10:00:00+08:00"};
  }
  return runtime::floor_div<std::int64_t>(moment->instant_micros(zone), 1'000);
}

std::vector<Value> read_provided(const std::vector<Field>& fields, const Bindings& bindings) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  for (const auto& [name, text] : bindings.provided) {
    if (std::ranges::find(names, name) != names.end()) continue;
    const auto close = runtime::nearest(name, names);
    throw Error{ErrorCode::Usage, "the strategy has no provided field " + in_quotes(name),
                close ? "did you mean " + in_quotes(*close) + "?" : ""};
  }
  std::vector<Value> values;
  for (const Field& field : fields) {
    const std::string what = "the provided field " + in_quotes(field.name);
    const auto given = bindings.provided.find(field.name);
    if (given == bindings.provided.end()) {
      throw Error{ErrorCode::Usage, what + " has no value",
                  "bind one; on the command line, --set " + field.name + "=VALUE"};
    }
    auto value = runtime::parse_value(given->second, field.type);
    if (!value) {
      throw Error{ErrorCode::Usage, what + " is given " + in_quotes(given->second) +
                                        ", which is no " + field.type.name()};
    }
    values.push_back(std::move(*value));
  }
  return values;
}

}  // namespace

std::int64_t read_clock(const Clock& clock, const std::string& what, const runtime::Zone& zone) {
  const std::int64_t instant = instant_given(clock, what, zone);
  const std::int64_t offset = zone.offset_at(instant);
  if (instant < runtime::kFirstMilli - offset || instant > runtime::kLastMilli - offset) {
    throw Error{ErrorCode::Usage, what + " is outside the years 1 to 9999"};
  }
  return instant;
}

Environment make_environment(const Executable& executable, const Bindings& bindings) {
  Environment environment{
      .zone = bindings.zone.empty() ? executable.zone() : runtime::Zone::named(bindings.zone),
      .business_date_is_given = bindings.business_date.has_value(),
      .provided = read_provided(executable.bytecode().provided, bindings)};
  const runtime::Zone& zone = environment.zone;
  environment.execution_time =
      read_clock(bindings.execution_time.value_or(std::chrono::system_clock::now()),
                 "the execution time", zone);
  if (bindings.business_date) {
    environment.business_date = read_clock(*bindings.business_date, "the business date", zone);
  } else {
    const std::int64_t wall =
        environment.execution_time + zone.offset_at(environment.execution_time);
    environment.business_date =
        zone.instant_of((runtime::floor_div(wall, kMillisPerDay) - 1) * kMillisPerDay);
  }
  return environment;
}

}  // namespace partita::vm
