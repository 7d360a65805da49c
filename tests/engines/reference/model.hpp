// Programs as plain structs. The reference runs these; Partita gets them as source text.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "partita/function.hpp"
#include "partita/program.hpp"
#include "partita/value.hpp"

namespace partita::reference {

struct Operation {
  char sign = '+';  // + - ~ %
  std::int64_t number = 0;
  char unit = 'd';
};

struct Macro {
  bool is_business = true;  // `${...}`, else `$[...]`
  std::string format;
  std::vector<Operation> operations{};
};

// A filter's value: text and macros run together.
using Operand = std::vector<std::variant<std::string, Macro>>;

struct Term {
  std::string column;
  std::string test;  // = != < <= > >=, in, not in, between, is null, is not null
  std::vector<Operand> operands{};
};

struct PartitionField {
  std::string name;
  std::string type;  // Kite's, or an Iceberg transform without its number
  bool is_transform = false;
  std::string source{};
  std::int64_t number = 0;  // buckets, size or width
  std::string unit{};
  std::string parse{};
  std::string format{};
  std::string strings{};
  std::string values{};
  std::string function{};
  Macro macro{};
};

struct Model {
  Schema schema;
  Functions functions{};
  std::vector<PartitionField> fields{};
  std::string strategy_zone = "UTC";
  bool has_kite_paths = false;
  std::vector<Term> terms{};
  std::string business_date_column{};
  std::string execution_time_column{};

  std::string run_zone{};
  std::optional<std::int64_t> business_date{};  // milliseconds since 1970
  std::int64_t execution_time = 0;
  std::map<std::string, std::string> provided{};
};

// A value for each of the schema's fields.
using Record = std::vector<Value>;

[[nodiscard]] Source source_of(const Model& model);

}  // namespace partita::reference
