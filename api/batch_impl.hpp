#pragma once

#include "partita/batch.hpp"
#include "runtime/column.hpp"

namespace partita {

struct Batch::Impl {
  std::size_t rows = 0;
  runtime::Column columns{.layout = runtime::Layout::Struct, .kind = Kind::Record};
};

}  // namespace partita
