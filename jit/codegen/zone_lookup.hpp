// A time zone's rules on vectors. The zone is known only when the code runs.
#pragma once

#include <cstdint>

#include "jit/codegen/ir.hpp"
#include "vm/native.hpp"

namespace partita::jit {

// For use inside one loop, in front of which it fetches what it needs from the frame.
class ZoneLookup {
 public:
  ZoneLookup(Expr frame, std::int64_t slot);

  struct Placed {
    Expr instants;  // by Zone::instant_of
    Expr offsets;   // at those instants, which comes without another lookup
  };

  [[nodiscard]] Expr offset_at(Expr instants) const;
  [[nodiscard]] Placed place(Expr walls, Expr preferred_offsets) const;

 private:
  [[nodiscard]] Expr offset_in_table(Expr instants) const;
  [[nodiscard]] Expr ask_where(Expr is_asked, Expr instants, Expr offsets) const;

  Ir& ir_;
  Expr frame_;
  std::int64_t slot_;
  Expr table_;
  Expr fixed_offsets_;
};

// What generated code calls by this name: turns the instants in the lanes of `mask` into offsets.
inline constexpr const char* kAskZoneName = "ask_zone";
void ask_zone(const vm::Frame* frame, std::int64_t slot, std::uint64_t mask, std::int64_t* lanes);

}  // namespace partita::jit
