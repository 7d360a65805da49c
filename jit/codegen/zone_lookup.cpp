#include "jit/codegen/zone_lookup.hpp"

#include <cstddef>

#include "runtime/calendar.hpp"
#include "runtime/zone.hpp"
#include "vm/native.hpp"

namespace partita::jit {

using runtime::Zone;

ZoneLookup::ZoneLookup(Expr frame, std::int64_t slot)
    : ir_{frame.ir()}, frame_{frame}, slot_{slot} {
  const std::size_t offset =
      offsetof(vm::Frame, zone_tables) + static_cast<std::size_t>(slot) * sizeof(void*);
  table_ = ir_.before_loop([&] { return ir_.load_field(ir_.pointer(), frame_, offset); });
  fixed_offsets_ = ir_.before_loop([&] { return ask(ir_.number(0)).splat(); });
}

Expr ZoneLookup::offset_at(Expr instants) const {
  return ir_.update_if(table_.is_set(), Ir::Odds::Even, fixed_offsets_,
                       [&] { return offset_in_table(instants); });
}

// No zone changes twice in two days, so the offsets a day before and after are the only candidates.
Expr ZoneLookup::instant_of(Expr walls, Expr preferred_offsets) const {
  const Expr safe = maximum(minimum(walls, INT64_MAX / 2), INT64_MIN / 2);
  const Expr early = offset_at(safe - runtime::kMillisPerDay);
  const Expr late = offset_at(safe + runtime::kMillisPerDay);
  const Expr is_near_change = (~equal(early, late)).as_mask().is_set();
  return walls - ir_.update_if(is_near_change, Ir::Odds::Even, early, [&] {
    const Expr early_fits = equal(offset_at(safe - early), early);
    const Expr late_fits = equal(offset_at(safe - late), late);
    return choose(late_fits & (~early_fits | equal(preferred_offsets, late)), late, early);
  });
}

// runtime/zone.hpp describes the table.
Expr ZoneLookup::offset_in_table(Expr instants) const {
  constexpr std::int64_t kStretchMask = (std::int64_t{1} << Zone::kStretchBits) - 1;
  constexpr std::int64_t kOffsetMask = (std::int64_t{1} << Zone::kOffsetBits) - 1;
  constexpr auto kLastStretch = static_cast<std::int64_t>(Zone::kTableSize) - 1;

  const Expr since_start = instants - Zone::kTableStart;
  const Expr stretch = since_start >> Zone::kStretchBits;
  const Expr entry =
      ir_.gather(instants.type(), ir_.element(ir_.integer(64), table_, stretch & kLastStretch));
  const Expr is_before = (since_start & kStretchMask) < (entry & kStretchMask);
  const Expr biased = choose(is_before, (entry >> Zone::kStretchBits) & kOffsetMask,
                             entry >> (Zone::kStretchBits + Zone::kOffsetBits));
  const Expr offsets =
      biased * runtime::kMillisPerSecond - Zone::kTableBias * runtime::kMillisPerSecond;

  const Expr unanswered = ((stretch > kLastStretch) | equal(entry, Zone::kCrowded)).as_mask();
  return ir_.update_if(unanswered.is_set(), Ir::Odds::Rare, offsets,
                       [&] { return ask_each(instants, unanswered, offsets); });
}

// Replaces the offsets of the lanes in `mask`.
Expr ZoneLookup::ask_each(Expr instants, Expr mask, Expr offsets) const {
  const Expr memory = ir_.temporary(instants.type());
  ir_.store(choose(mask, instants, offsets), memory);
  ir_.repeat(ir_.number(ir_.lanes()), "lane", [&](Expr lane) {
    const Expr address = ir_.element(ir_.integer(64), memory, lane);
    const Expr held = ir_.load(ir_.integer(64), address);
    const Expr is_asked = ((mask.resize_unsigned(64) >> lane) & 1).is_set();
    ir_.store(ir_.update_if(is_asked, Ir::Odds::Even, held, [&] { return ask(held); }), address);
  });
  return ir_.load(instants.type(), memory);
}

Expr ZoneLookup::ask(Expr instant) const {
  const Expr function = ir_.load_field(ir_.pointer(), frame_, offsetof(vm::Frame, zone_offset));
  return ir_.call(ir_.integer(64), function, {frame_, ir_.number(slot_), instant});
}

}  // namespace partita::jit
