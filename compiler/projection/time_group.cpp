// Calendar fields of one source. A period in doubt is scanned in steps within which no field
// changes.
#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "compiler/fields.hpp"
#include "compiler/projection/field_group.hpp"
#include "compiler/projection/time_bounds.hpp"
#include "compiler/time.hpp"

namespace partita::compiler {
namespace {

using runtime::Int128;

// Between milliseconds and what a column counts: `counts` of them last `millis`.
struct TimeScale {
  Int128 millis = 1;
  Int128 counts = 1;

  [[nodiscard]] Int128 first_count_from(std::int64_t time) const {
    return millis == 1 ? time * counts : -runtime::floor_div<Int128>(-time, millis);
  }
  [[nodiscard]] std::int64_t time_of(Int128 count) const {
    return static_cast<std::int64_t>(runtime::floor_div(count * millis, counts));
  }
  [[nodiscard]] Interval counts_in(Period period) const {
    return {{first_count_from(period.begin)}, {first_count_from(period.end)}};
  }
};

TimeScale scale_of(const Type& source, std::optional<grammar::TimeUnit> unit) {
  if (source.kind == Kind::Date) return {runtime::kMillisPerDay, 1};
  if (source.kind > Kind::Date || unit == grammar::TimeUnit::Micros) return {1, 1'000};
  if (unit == grammar::TimeUnit::Nanos) return {1, 1'000'000};
  return {unit == grammar::TimeUnit::Seconds ? 1'000 : 1, 1};
}

// The longest step in which the field cannot change, except with the zone's offset.
std::int64_t grain_of(const grammar::StrategyField& field) {
  if (field.kind <= grammar::FieldKind::Minute) {
    return finest_unit({&"yMdHm"[static_cast<std::size_t>(field.kind)], 1});
  }
  if (field.is_transform()) return finest_unit(transform_pattern(field.kind));
  if (field.kind == grammar::FieldKind::DateFormat) return finest_unit(letters_of(field.format));
  std::string letters = field.macro.letters;
  for (const grammar::MacroOperation& operation : field.macro.operations) {
    letters += operation.unit == 'z' ? 'H' : operation.unit;
  }
  return finest_unit(letters);
}

class TimeGroup final : public FieldGroup {
 public:
  TimeGroup(grammar::Strategy fields, Type source, const ValueSet& wanted)
      : fields_{std::move(fields)},
        source_{std::move(source)},
        zone_{source_.kind == Kind::Date || source_.kind == Kind::Timestamp ? runtime::Zone{}
                                                                            : fields_.zone},
        scale_{scale_of(source_, fields_.fields.front().unit)},
        bounds_{fields_.fields, zone_},
        wanted_{wanted},
        unwanted_{wanted.complement()} {}

  ValueSet bounds(Segments segments) override {
    if (std::ranges::any_of(segments, [](const Segment* segment) { return !segment->value; })) {
      return ValueSet::null_alone();
    }
    period_ = bounds_.period_of(segments);
    return ValueSet{{scale_.counts_in(period_)}};
  }

  Overlap refine(Segments segments) override {
    // The periods of a macro's neighbouring results overlap. Rounded, they share their scans.
    const std::int64_t round = std::max<std::int64_t>(bounds_.slack(), 1);
    const Period period{std::max(runtime::floor_div(period_.begin, round) * round, Period{}.begin),
                        std::min(-runtime::floor_div(-period_.end, round) * round, Period{}.end)};
    const auto [found, is_new] = scans_.try_emplace({segments.size(), period.begin, period.end});
    auto& [inside, outside] = found->second;
    if (is_new) {
      inside = scan(wanted_, period, segments.size());
      outside = scan(unwanted_, period, segments.size());
    }
    const std::string key = FieldProbe::key_of(segments);
    if (inside && !inside->contains(key)) return Overlap::None;
    return outside && !outside->contains(key) ? Overlap::All : Overlap::Some;
  }

  [[nodiscard]] bool follows_zone_rules() const override {
    return !zone_.fixed_offset() &&
           !std::ranges::all_of(fields_.fields, &grammar::StrategyField::is_transform);
  }

 private:
  // A step of a macro can land in a gap of the zone, which then shifts a part of a grain alone.
  static constexpr std::int64_t kGapGrain = 15 * runtime::kMillisPerMinute;

  // The keys that these values reach within the period, unless that takes too many steps.
  std::optional<KeySet> scan(const ValueSet& values, Period period, std::size_t count) {
    const auto fields = std::span{fields_.fields}.first(count);
    const bool meets_gaps =
        !zone_.fixed_offset() && std::ranges::any_of(fields, [](const auto& field) {
          return field.macro.starts_at_last_day || !field.macro.operations.empty();
        });
    std::int64_t grain = meets_gaps ? kGapGrain : runtime::kMillisPerDay;
    for (const grammar::StrategyField& field : fields) grain = std::min(grain, grain_of(field));

    const std::vector<Interval> parts = values.clipped_to(storable(scale_.counts_in(period)));
    Int128 length = 0;
    for (const auto& [begin, end] : parts) length += scale_.time_of(end.number - begin.number);
    if (length / std::max<Int128>(grain, scale_.millis) > Int128{kMaxScanSteps})
      return std::nullopt;

    if (!probe_) probe_.emplace(fields_, source_);
    KeySet keys;
    for (const auto& [begin, end] : parts) {
      for (Int128 first = begin.number; first < end.number;) {
        Int128 last =
            std::min(end.number, scale_.first_count_from(step_end(scale_.time_of(first), grain))) -
            1;
        std::string key = key_at(first, count);
        while (meets_gaps && key_at(last, count) != key) last = first + (last - first) / 2;
        keys.insert(std::move(key));
        first = last + 1;
      }
    }
    return keys;
  }

  [[nodiscard]] Interval storable(const Interval& counts) const {
    const Int128 limit = Int128{1}
                         << (vm::register_type(source_.kind) == vm::RegisterType::I32 ? 31U : 63U);
    return {{std::max(counts.begin.number, -limit)}, {std::min(counts.end.number, limit)}};
  }

  // The next multiple of the grain, on the wall clock or in UTC, or else a change of the clocks.
  [[nodiscard]] std::int64_t step_end(std::int64_t time, std::int64_t grain) const {
    const std::int64_t passed = std::max(runtime::floor_mod(time, grain),
                                         runtime::floor_mod(time + zone_.offset_at(time), grain));
    return std::min(time + grain - passed, zone_.next_transition(time).value_or(INT64_MAX));
  }

  std::string key_at(Int128 count, std::size_t fields) {
    return probe_->key_of(static_cast<std::int64_t>(count), fields);
  }

  using Scans = std::pair<std::optional<KeySet>, std::optional<KeySet>>;

  grammar::Strategy fields_;
  Type source_;
  runtime::Zone zone_;
  TimeScale scale_;
  TimeBounds bounds_;
  const ValueSet& wanted_;
  ValueSet unwanted_;
  Period period_;
  std::optional<FieldProbe> probe_;
  // Of the wanted and the unwanted values, by the number of fields and the period.
  std::map<std::tuple<std::size_t, std::int64_t, std::int64_t>, Scans> scans_;
};

}  // namespace

std::unique_ptr<FieldGroup> make_time_group(grammar::Strategy fields, Type source,
                                            const ValueSet& wanted) {
  return std::make_unique<TimeGroup>(std::move(fields), std::move(source), wanted);
}

}  // namespace partita::compiler
