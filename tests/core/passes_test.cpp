// What the passes leave for each record to do.
#include <catch2/catch.hpp>

#include "api/program_impl.hpp"
#include "language.hpp"
#include "partita/explain.hpp"

namespace {

constexpr std::string_view kPassSchema = R"({"ms": "long", "us": "timestamptz", "key": "string"})";

std::string fields_of(const std::string& source, const std::vector<std::string>& kinds) {
  std::string json = "[";
  for (const std::string& kind : kinds) {
    json += R"({"source": ")" + source + R"(", "name": "f)" + std::to_string(json.size()) + "\", " +
            (kind.starts_with('"') ? kind : R"("type": ")" + kind + "\"") + "},";
  }
  json.back() = ']';
  return json;
}

// The row stage without its logic on masks, then the number of keys.
std::string row_work(const std::string& strategy, const std::string& filter) {
  const partita::Program program = language::build(strategy, filter, kPassSchema);
  const partita::vm::Bytecode& bytecode = program.impl().executable->bytecode();
  std::string text;
  for (auto i = bytecode.row_begin; i < bytecode.render_begin; ++i) {
    const auto op = bytecode.code[i].op;
    if (op > partita::vm::Op::Not || op == partita::vm::Op::Check) {
      text += std::string{partita::vm::info(op).name} + " ";
    }
  }
  return text + std::to_string(bytecode.keys.size());
}

}  // namespace

TEST_CASE("the row stage is minimal") {
  const std::string compact = R"("type": "dateFormat", "format": "yyyyMMdd")";
  const std::vector<std::string> date{"year", "month", "day"};
  const std::vector<std::array<std::string, 3>> rows{
      {fields_of("ms", date), "", "Div InRange Check 1"},
      {fields_of("us", date), "", "Div InRange Check 1"},
      {fields_of("ms", {compact, "year", R"("transform": "month")"}), "", "Div InRange Check 1"},
      {fields_of("us", {"year", "month", "day", "hour"}), "", "InRange Check Div 1"},
      {fields_of("ms", {R"("transform": "hour")"}), "", "InRange Check Div 1"},
      {fields_of("ms", {"hour", "minute"}), "", "Mod InRange Check Div 1"},
      {fields_of("ms", {"year", "month"}), "", "Div InRange Check SplitDate Div 1"},
      {R"({"zone": "+08:00", "fields": )" + fields_of("ms", date) + "}", "",
       "Add Div InRange Check 1"},
      {R"({"zone": "Europe/Paris", "fields": )" + fields_of("ms", date) + "}", "",
       "ZoneOffset Add Div InRange Check 1"},
      {fields_of("ms", {R"("type": "dateMacro", "macro": "yyyyMMdd~1d-1d")"}), "",
       "Div InRange Check SplitDate DatePart Sub InRange Check 1"},
      {fields_of("key", {R"("type": "hash", "buckets": 16)"}), "", "HashText Bucket 1"},
      {"", "key=a and us between ${yyyyMMdd-6d} and ${yyyyMMdd}", "Equal InRange 0"},
      {"", "key in (a, b, c, d)", "InTexts 0"},
  };
  for (const auto& [strategy, filter, expected] : rows) {
    INFO(strategy << filter);
    CHECK(row_work(strategy, filter) == expected);
  }
}

// An evaluator renders a path once for each key, so a key too coarse would misroute a later record.
TEST_CASE("merged keys tell all partitions apart") {
  const auto format = [](const std::string& pattern) {
    return R"("type": "dateFormat", "format": ")" + pattern + "\"";
  };
  const std::vector<std::string> kinds{"year",
                                       "month",
                                       "day",
                                       "hour",
                                       "minute",
                                       R"("transform": "hour")",
                                       R"("transform": "month")",
                                       format("YYYY-ww"),
                                       format("u a"),
                                       format("dd ss"),
                                       format("Z"),
                                       format("W")};
  for (std::size_t mix = 1; mix < std::size_t{1} << kinds.size(); mix += mix < 32 ? 1 : 61) {
    std::vector<std::string> chosen;
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      if ((mix >> i & 1U) != 0) chosen.push_back(kinds[i]);
    }
    const std::string strategy = std::string{mix % 3 == 0 ? R"({"zone": "Europe/Paris", )" : "{"} +
                                 R"("fields": )" + fields_of(mix % 2 == 0 ? "ms" : "us", chosen) +
                                 "}";
    partita::Evaluator fast{language::build(strategy, "", kPassSchema)};
    partita::Evaluator plain{language::build(strategy, "", kPassSchema, false)};
    std::int64_t time = -400'000'000;
    for (int step = 0; step < 200; ++step) {
      time += std::array<std::int64_t, 6>{1'000,      60'000,        3'600'000,
                                          86'400'000, 2'678'400'000, 31'536'000'000}[step % 6];
      const std::int64_t count = mix % 2 == 0 ? time : time * 1'000;
      if (fast.run_one({count}).path != plain.run_one({count}).path)
        FAIL(strategy << " at " << time);
    }
    CHECK(fast.partition_count() == plain.partition_count());
  }
}

TEST_CASE("explain shows each step of a macro") {
  const partita::Bindings bindings{.business_date = "2022-04-15", .zone = "Asia/Shanghai"};
  const partita::Explanation explanation =
      partita::explain({.filter = "ds=${yyyyMMld-1M}"}, bindings);
  CHECK(explanation.macros ==
        "  ${yyyyMMld-1M}\n"
        "    business date   Fri 2022-04-15 00:00:00.000 +08:00\n"
        "    ld              Sat 2022-04-30 00:00:00.000 +08:00\n"
        "    -1M             Wed 2022-03-30 00:00:00.000 +08:00\n"
        "    printed         20220330\n");
  CHECK(explanation.warnings.size() == 1);
  CHECK(explanation.optimized_ir.size() < explanation.ir.size());
  CHECK(partita::explain_macros("${yyyyMMld-1M}", bindings).macros == explanation.macros);

  const auto program = language::build("", "key=${yyyyMMld-1M}", kPassSchema);
  const auto loaded = partita::Program::from_artifact(program.artifact());
  CHECK(partita::explain(loaded, bindings).text() ==
        partita::explain(program.source(), bindings).text());
}
