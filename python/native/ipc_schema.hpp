// A schema of the Arrow C interface, as Arrow IPC describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "partita/arrow_abi.hpp"
#include "python/native/flat_buffer.hpp"

namespace partita::python {

// How a column's values lie in memory.
struct IpcColumn {
  enum class Shape : std::uint8_t { Nulls, Bits, Fixed, Text, Views, List, FixedList, Struct };

  Shape shape = Shape::Nulls;
  std::int64_t width = 0;  // the bytes of a value or of an offset, or a fixed list's items
  std::vector<IpcColumn> children{};
  // For indices, whose one child then describes the dictionary.
  std::optional<std::int64_t> dictionary_id{};
};

struct IpcSchema {
  // Views are declared as large strings or binaries. Throws Error (Schema) for a type that no
  // dataset can hold.
  explicit IpcSchema(const ArrowSchema& records);

  Flat header;
  std::vector<IpcColumn> columns;
};

}  // namespace partita::python
