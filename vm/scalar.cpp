#include "vm/scalar.hpp"

#include <bit>

#include "vm/integer_ops.hpp"

namespace partita::vm {

Scalar to_scalar(const Cell& cell, Kind kind) {
  switch (kind) {
    case Kind::Boolean: return {.number = std::get<bool>(cell) ? 1 : 0};
    case Kind::Float:
      return {.number = std::bit_cast<std::int32_t>(static_cast<float>(std::get<double>(cell)))};
    case Kind::Double: return {.number = std::bit_cast<std::int64_t>(std::get<double>(cell))};
    case Kind::Decimal: return {.wide = std::get<Decimal>(cell).unscaled};
    case Kind::String:
    case Kind::Bytes:
    case Kind::Uuid: return {.text = std::get<std::string_view>(cell)};
    default: return {.number = std::get<std::int64_t>(cell)};
  }
}

Cell to_cell(const Scalar& scalar, Kind kind) {
  switch (kind) {
    case Kind::Boolean: return scalar.number != 0;
    case Kind::Float: return double{std::bit_cast<float>(static_cast<std::int32_t>(scalar.number))};
    case Kind::Double: return std::bit_cast<double>(scalar.number);
    case Kind::Decimal: return Decimal{scalar.wide};
    case Kind::String:
    case Kind::Bytes:
    case Kind::Uuid: return scalar.text;
    default: return scalar.number;
  }
}

std::optional<std::int64_t> fold(const Instruction& instruction, std::int64_t a, std::int64_t b,
                                 std::int64_t c) {
  if (!is_integer_op(instruction.op) || !is_integer(instruction.type)) return std::nullopt;
  return integer_result(instruction, divider_for(instruction), a, b, c);
}

}  // namespace partita::vm
