// Partitions by a function of the host's, and binds it again when the artifact is loaded.
#include <iostream>
#include <partita/compile.hpp>
#include <partita/evaluator.hpp>

int main() {
  const partita::Function domain{
      .signature = {.name = "domain",
                    .version = 1,
                    .argument = {partita::Kind::String},
                    .result = {partita::Kind::String}},
      .body = [](const partita::Value& argument) -> partita::Value {
        const auto& email = std::get<std::string>(argument);
        const auto at = email.rfind('@');
        if (at == std::string::npos) return partita::Null{};
        return email.substr(at + 1);
      },
  };
  const partita::Source source{
      .strategy =
          R"([{"type": "custom", "source": "email", "name": "site", "function": "domain"}])",
      .schema = partita::parse_schema(R"({"email": "string"})"),
  };
  const std::string artifact = partita::compile(source, {.functions = {domain}}).artifact();

  partita::Evaluator evaluator{partita::Program::from_artifact(artifact, {domain})};
  for (const std::string_view email : {"ada@example.org", "nobody"}) {
    std::cout << evaluator.run_one({email}).path << '\n';
  }
}
