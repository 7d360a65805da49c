// Every instruction, specified once. This table generates the enum, the names and the verifier's
// type rules. The numbers and the results are a storage format: append, never change.
//
// Instruction i writes register i, and reads up to three earlier registers a, b, c and an
// immediate. No instruction can trap: on an argument outside its stated range it gives a harmless,
// unspecified value. Nulls and errors are ordinary Bool registers, which the compiler threads
// through Present and Check. Floats and doubles travel as their IEEE bits, in I32 and I64.
//
// A signature is the result's type, a colon, and the operands' types:
//   b Bool   i I32   l I64   w I128   t Text
//   N I32 or I64, the same wherever it appears      n I32 or I64, on its own
//   T any type, the same wherever it appears        * any type, on its own
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// clang-format off
#define PARTITA_OPCODES(X)                                                                         \
  /* The immediate itself: a Bool (0 or 1), an I32 or an I64. */                                   \
  X(Const,           0,  "*:",    Number)                                                          \
  /* texts[imm] as Text, or its 16 little-endian bytes as an I128. */                              \
  X(ConstBytes,      1,  "*:",    Text)                                                            \
  /* A Parameter. */                                                                               \
  X(Param,           2,  "*:",    Parameter)                                                       \
  /* The value bound to provided[imm]. */                                                          \
  X(Provided,        3,  "*:",    Provided)                                                        \
  /* The scalar inputs[imm], unspecified where it is null. Timestamps are microseconds. */         \
  X(Load,            4,  "*:",    Input)                                                           \
  /* Whether inputs[imm], and every record around it, is not null. */                              \
  X(Present,         5,  "b:",    Input)                                                           \
  /* Unless a, fails the record (or the binding) with checks[imm], showing b. Gives a. */          \
  X(Check,           6,  "b:b*",  Check)                                                           \
                                                                                                   \
  X(And,             7,  "b:bb",  None)                                                            \
  X(Or,              8,  "b:bb",  None)                                                            \
  X(Not,             9,  "b:b",   None)                                                            \
  /* a ? b : c */                                                                                  \
  X(Select,          10, "T:bTT", None)                                                            \
  /* Numbers are signed; Text compares by unsigned bytes; false is less than true. */              \
  X(Equal,           11, "b:TT",  None)                                                            \
  X(Less,            12, "b:TT",  None)                                                            \
  /* b <= a <= c */                                                                                \
  X(InRange,         13, "b:NNN", None)                                                            \
  /* Whether a is in number_sets[imm], or in text_sets[imm]. */                                    \
  X(InNumbers,       14, "b:n",   NumberSet)                                                       \
  X(InTexts,         15, "b:t",   TextSet)                                                         \
                                                                                                   \
  /* Two's complement, wrapping. */                                                                \
  X(Add,             16, "N:NN",  None)                                                            \
  X(Sub,             17, "N:NN",  None)                                                            \
  X(Mul,             18, "N:NN",  None)                                                            \
  X(Min,             19, "N:NN",  None)                                                            \
  X(Max,             20, "N:NN",  None)                                                            \
  /* Floored division and remainder by imm > 0, for all a; then wrapped to the result's type. */   \
  X(Div,             21, "n:n",   Positive)                                                        \
  X(Mod,             22, "n:n",   Positive)                                                        \
  /* Sign-extends or wraps. */                                                                     \
  X(Resize,          23, "n:n",   None)                                                            \
  /* IEEE bits with one NaN, as Java's floatToIntBits and doubleToLongBits. */                     \
  X(FloatBits,       24, "N:N",   None)                                                            \
  /* IEEE bits as an integer of the same order: -0.0 equals 0.0, and NaN is last. */               \
  X(FloatOrder,      25, "N:N",   None)                                                            \
                                                                                                   \
  /* Days since 1970 to year << 9 | month << 5 | day, for the years 0 to 20000. */                 \
  X(SplitDate,       26, "i:i",   None)                                                            \
  /* A DatePart of a SplitDate. */                                                                 \
  X(DatePart,        27, "i:i",   DatePart)                                                        \
  /* The days since 1970 of month a (year * 12 + month - 1, for the years 0 to 20000) and day b */ \
  /* (1 or more), which is clamped to the month's last. */                                         \
  X(MakeDate,        28, "i:ii",  None)                                                            \
  /* The offset of ZoneSlot imm at instant a; both are milliseconds. */                            \
  X(ZoneOffset,      29, "l:l",   Zone)                                                            \
  /* Zone::instant_of(wall time a, preferred offset b) in ZoneSlot imm. */                         \
  X(ZoneInstant,     30, "l:ll",  Zone)                                                            \
                                                                                                   \
  /* The low half XOR the high half: Java's Long.hashCode. */                                      \
  X(HashLong,        31, "i:l",   None)                                                            \
  /* The Java hash of text or bytes, by a runtime::TextHash. */                                    \
  X(HashText,        32, "i:t",   TextHash)                                                        \
  /* The Java hash of the record, list or map inputs[imm]; the second hashes strings as Avro. */   \
  X(HashNested,      33, "i:",    Input)                                                           \
  X(HashNestedAvro,  34, "i:",    Input)                                                           \
  /* murmur3_x86_32 with seed 0, of 8 little-endian bytes or of the text's. */                     \
  X(MurmurLong,      35, "i:l",   None)                                                            \
  X(MurmurText,      36, "i:t",   None)                                                            \
  /* (a & 0x7fffffff) % imm */                                                                     \
  X(Bucket,          37, "i:i",   Positive)                                                        \
  /* The shortest big-endian two's complement. */                                                  \
  X(DecimalBytes,    38, "t:w",   None)                                                            \
                                                                                                   \
  /* The first imm code points; the first imm bytes; floored to a multiple of imm. */              \
  X(TruncateText,    39, "t:t",   Positive)                                                        \
  X(TruncateBytes,   40, "t:t",   Positive)                                                        \
  X(TruncateDecimal, 41, "w:w",   Positive)                                                        \
  /* The path text of a, read as types[imm]. */                                                    \
  X(ToText,          42, "t:*",   Type)                                                            \
  /* The digits of a, with zeros in front to make imm (at most 32) of them. */                     \
  X(PadDigits,       43, "t:n",   Positive)                                                        \
  /* Day a, millisecond of the day b and offset c, printed by patterns[imm]. */                    \
  X(FormatTime,      44, "t:iil", Pattern)                                                         \
  /* Gives at most kMaxTextBytes. */                                                               \
  X(Concat,          45, "t:tt",  None)                                                            \
                                                                                                   \
  /* The instant in milliseconds that patterns[imm] reads in the strategy's zone, or kNoTime. */   \
  X(ParsePattern,    46, "l:t",   Pattern)                                                         \
  /* runtime::parse_moment in the run's zone, in microseconds by the MomentFlags, or kNoTime. */   \
  X(ParseMoment,     47, "l:t",   MomentFlags)                                                     \
  /* A box is Text that holds a BoxState and a value, or the reason for a failure. */              \
  /* Boxes runtime::parse_value(a, types[imm]). */                                                 \
  X(ParseValue,      48, "t:t",   Type)                                                            \
  /* Boxes the result of calls[imm] where a is true and its input is not null; else a null. */     \
  X(Call,            49, "t:b",   Call)                                                            \
  X(BoxState,        50, "i:t",   None)                                                            \
  /* The box's value, or as Text the reason for its failure. */                                    \
  X(Unbox,           51, "*:t",   None)
// clang-format on

namespace partita::vm {

enum class Op : std::uint8_t {
#define PARTITA_ENUMERATOR(name, number, signature, immediate) name = (number),
  PARTITA_OPCODES(PARTITA_ENUMERATOR)
#undef PARTITA_ENUMERATOR
};

// What an instruction's immediate means: a number, an enumerator, or an index into a table.
enum class Immediate : std::uint8_t {
  None,
  Number,
  Positive,
  Parameter,
  DatePart,
  Zone,
  TextHash,
  MomentFlags,
  Text,
  Provided,
  Input,
  Check,
  NumberSet,
  TextSet,
  Type,
  Pattern,
  Call,
};

struct OpInfo {
  Op op;
  std::string_view name;
  std::string_view signature;
  Immediate immediate;

  [[nodiscard]] constexpr std::size_t arity() const { return signature.size() - 2; }
};

inline constexpr std::array kOps{
#define PARTITA_INFO(name, number, signature, immediate) \
  OpInfo{Op::name, #name, signature, Immediate::immediate},
    PARTITA_OPCODES(PARTITA_INFO)
#undef PARTITA_INFO
};

constexpr const OpInfo& info(Op op) { return kOps[static_cast<std::size_t>(op)]; }

// The two clocks are instants in milliseconds (I64), with their defaults filled in.
enum class Parameter : std::uint8_t {
  BusinessDate = 0,
  ExecutionTime = 1,
  BusinessDateIsGiven = 2,  // Bool
};
enum class DatePart : std::uint8_t { Year = 0, Month = 1, Day = 2 };
enum class ZoneSlot : std::uint8_t { Strategy = 0, Run = 1 };
enum class BoxState : std::uint8_t { Full = 0, Null = 1, Failed = 2 };

// MomentFlags. Without them, ParseMoment gives the first instant that the text stands for.
inline constexpr std::int64_t kMomentLast = 1;  // the last: a date alone lasts the whole day
inline constexpr std::int64_t kMomentWall = 2;  // on the run's wall clock, not as an instant

inline constexpr std::int64_t kNoTime = INT64_MIN;
inline constexpr std::size_t kMaxTextBytes = std::size_t{2} << 20U;

}  // namespace partita::vm
