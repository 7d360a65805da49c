// Finds the column that a dotted name means.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "partita/schema.hpp"

namespace partita::runtime {

struct FoundColumn {
  std::vector<std::string> path;  // the field names, outermost first
  Type type;
};

// Dots reach into records; at each level a field whose own name has the dots wins.
[[nodiscard]] std::optional<FoundColumn> find_column(const Schema& schema, std::string_view name);

// What follows `record` and a dot in `name`, if it starts so.
[[nodiscard]] std::optional<std::string_view> name_within(std::string_view name,
                                                          std::string_view record);

// Every name that find_column accepts, for suggestions and completion.
[[nodiscard]] std::vector<std::string> column_names(const Schema& schema);

}  // namespace partita::runtime
