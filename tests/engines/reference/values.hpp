// The text and the hashes of values, as Java, Kite and Iceberg define them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "partita/schema.hpp"
#include "partita/value.hpp"

namespace partita::reference {

// Of a scalar that is not null. Fails for a date outside the years 1 to 9999.
[[nodiscard]] std::string text_of(const Value& value, const Type& type);
[[nodiscard]] std::string escape(const std::optional<std::string>& text, bool as_kite);

[[nodiscard]] std::uint32_t java_hash(const Value& value, const Type& type, bool has_avro_strings);
[[nodiscard]] std::uint32_t iceberg_hash(const Value& value);

}  // namespace partita::reference
