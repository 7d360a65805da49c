// Short ways to compile and run, for the tests of the two languages.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "partita/compile.hpp"
#include "partita/evaluator.hpp"
#include "runtime/value_text.hpp"

namespace language {

inline partita::Program build(std::string strategy, std::string filter, std::string_view schema,
                              bool optimize = true) {
  return partita::compile({std::move(strategy), std::move(filter), partita::parse_schema(schema)},
                          {.optimize = optimize});
}

// For a record given as the text of each input, or `NULL`: its path, `filtered`, or its error.
inline std::string route(const partita::Program& program, const std::vector<std::string>& texts,
                         const partita::Bindings& bindings = {}) {
  std::vector<partita::Value> values;
  for (const partita::Field& input : program.inputs()) {
    const std::string& text = texts.at(values.size());
    values.push_back(text == "NULL" ? partita::Value{}
                                    : partita::runtime::parse_value(text, input.type).value());
  }
  std::vector<partita::Cell> cells;
  for (const partita::Value& value : values) cells.push_back(partita::runtime::cell_of(value));
  partita::Evaluator evaluator{program, bindings};
  const partita::Route& result = evaluator.run_one(cells);
  if (result.id == partita::kFailed) return "failed: " + std::string{result.error};
  return result.id == partita::kFiltered ? "filtered" : std::string{result.path};
}

// The rendered error, or `accepted`.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const partita::Error& error) {
    return error.what();
  }
  return "accepted";
}

inline std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += piece;
  return text;
}

}  // namespace language
