// Why a rule's `when` does not hold, in words.
#pragma once

#include <string>
#include <vector>

#include "compiler/rule.hpp"
#include "grammar/rule.hpp"

namespace partita {

// A sentence for each condition that stands in the way.
[[nodiscard]] std::vector<std::string> rule_reasons(const grammar::Rule& rule,
                                                    const std::vector<compiler::Finding>& findings);

}  // namespace partita
