// A time zone's rules on vectors. The zone is known only when the code runs.
#pragma once

#include <cstdint>

#include "jit/codegen/ir.hpp"

namespace partita::jit {

// For use inside one loop, in front of which it fetches what it needs from the frame.
class ZoneLookup {
 public:
  ZoneLookup(Expr frame, std::int64_t slot);

  // As runtime::Zone's.
  [[nodiscard]] Expr offset_at(Expr instants) const;
  [[nodiscard]] Expr instant_of(Expr walls, Expr preferred_offsets) const;

 private:
  [[nodiscard]] Expr offset_in_table(Expr instants) const;
  [[nodiscard]] Expr ask_each(Expr instants, Expr mask, Expr offsets) const;
  [[nodiscard]] Expr ask(Expr instant) const;

  Ir& ir_;
  Expr frame_;
  std::int64_t slot_;
  Expr table_;
  Expr fixed_offsets_;
};

}  // namespace partita::jit
