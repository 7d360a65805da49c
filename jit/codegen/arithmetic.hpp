// The numeric instructions of vm/opcodes.hpp on vectors, without branches or calls.
#pragma once

#include <cstdint>

#include "jit/codegen/ir.hpp"

namespace partita::jit {

// Floored, for every dividend and any divisor above 0. The result has lanes of `bits`.
Expr emit_quotient(Expr dividend, std::int64_t divisor, unsigned bits);
Expr emit_remainder(Expr dividend, std::int64_t divisor, unsigned bits);
Expr emit_bucket(Expr hash, std::int64_t buckets);

Expr emit_float_bits(Expr bits);
Expr emit_float_order(Expr bits);

Expr emit_split_date(Expr days);
Expr emit_make_date(Expr months, Expr day);

Expr emit_murmur(Expr number);

}  // namespace partita::jit
