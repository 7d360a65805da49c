#pragma once

#include "partita/schema.hpp"

namespace partita::python {

// The columns of `schema`, each with the type that it has in `other` if it is there too.
[[nodiscard]] Schema with_types_of(Schema schema, const Schema& other);

}  // namespace partita::python
