// Schemas as text: Avro's, and the short form.
#pragma once

#include <string_view>

#include "partita/schema.hpp"

namespace partita::grammar {

// Throws Error (Schema).
[[nodiscard]] Schema parse_schema(std::string_view json);

}  // namespace partita::grammar
