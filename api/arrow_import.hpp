// Views of arrays that arrive through the Arrow C data interface.
#pragma once

#include "partita/arrow_abi.hpp"
#include "runtime/column.hpp"

namespace partita {

// The columns of a struct array; without an array, their types alone. Throws Error (Usage) if the
// structs are released, disagree or are no record batch. Buffers are trusted, as the interface has
// no sizes for them.
[[nodiscard]] runtime::Column import_columns(const ArrowSchema& schema, const ArrowArray* array);

}  // namespace partita
