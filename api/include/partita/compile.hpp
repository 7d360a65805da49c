// From text to a Program. A host that only loads artifacts needs nothing from this header.
#pragma once

#include <string_view>

#include "partita/function.hpp"
#include "partita/program.hpp"
#include "partita/schema.hpp"

namespace partita {

struct CompileOptions {
  Functions functions{};  // for `custom` fields
  bool optimize = true;   // off only to test the optimiser: results are the same
};

// Throws Error with the code Strategy, Schema or Filter.
[[nodiscard]] Program compile(const Source& source, const CompileOptions& options = {});

// Reads an Avro schema, or the short form `{"ts": "long", "user.email": "string"}`.
[[nodiscard]] Schema parse_schema(std::string_view json);

}  // namespace partita
