// Batches in every layout, routing at every cardinality, and the promises of an evaluator.

#include <catch2/catch.hpp>

#include <map>
#include <numeric>
#include <random>

#include "partita/compile.hpp"
#include "partita/evaluator.hpp"
#include "tests/support/arrow_column.hpp"

namespace evaluator_test {
namespace {

using namespace std::chrono_literals;
using partita::Batch;
using partita::Evaluator;
using partita::testing::ArrowColumn;

partita::Program program_for(std::string strategy, std::string_view schema,
                             std::string filter = "") {
  return partita::compile({std::move(strategy), std::move(filter), partita::parse_schema(schema)});
}

std::string identity_of(const std::string& source) {
  return R"([{"type": "identity", "name": "v", "source": ")" + source + "\"}]";
}

// Each row's value as text, `-` for null, or its error.
std::vector<std::string> outcomes_of(const partita::Routed& routed) {
  std::vector<std::string> outcomes;
  for (std::size_t row = 0; row < routed.ids().size(); ++row) {
    const partita::Route route = routed.route(row);
    outcomes.emplace_back(!route.has_partition()      ? std::string{route.error}
                          : route.values[0].is_null() ? "-"
                                                      : route.texts[0]);
  }
  return outcomes;
}

std::vector<std::string> identities(ArrowColumn column, const std::string& source = "x") {
  const std::int64_t rows = column.array.length;
  ArrowColumn table = ArrowColumn::record("", rows, {std::move(column)});
  Evaluator evaluator{
      partita::compile({identity_of(source), "", partita::schema_of(table.schema)})};
  return outcomes_of(evaluator.run(Batch{table.schema, table.array}));
}

using Texts = std::vector<std::string>;

TEST_CASE("every Arrow layout of a value gives the same partition") {
  const std::vector<std::int64_t> longs{-1, 1'500};
  CHECK(identities(ArrowColumn::of<std::int8_t>("x", "c", {-128, 7})) == Texts{"-128", "7"});
  CHECK(identities(ArrowColumn::of<std::uint16_t>("x", "S", {65'535})) == Texts{"65535"});
  CHECK(identities(ArrowColumn::of<std::uint32_t>("x", "I", {UINT32_MAX})) == Texts{"4294967295"});
  CHECK(identities(ArrowColumn::of<float>("x", "f", {0.1F})) == Texts{"0.1"});
  CHECK(identities(ArrowColumn::of<std::int32_t>("x", "d:5,2,32", {-1'420})) == Texts{"-14.20"});
  CHECK(identities(ArrowColumn::of("x", "tdm", longs)) == Texts{"1969-12-31", "1970-01-01"});
  CHECK(identities(ArrowColumn::of("x", "tss:", longs)) ==
        Texts{"1969-12-31T23:59:59", "1970-01-01T00:25:00"});
  CHECK(identities(ArrowColumn::of("x", "tsn:Asia/Tokyo", longs)) ==
        Texts{"1969-12-31T23:59:59.999999+00:00", "1970-01-01T00:00:00.000001+00:00"});

  const Texts words{"", "short", "a text too long to be inlined"};
  for (const char* format : {"u", "U", "vu"}) {
    CHECK(identities(ArrowColumn::texts("x", format, words)) == words);
    CHECK(identities(ArrowColumn::texts("x", format, words).sliced(1).with_nulls({2})) ==
          Texts{"short", "-"});
    // The index of a null may be anything.
    CHECK(identities(ArrowColumn::of<std::int8_t>("x", "c", {2, 99, 1, 0})
                         .with_nulls({1})
                         .indexing(ArrowColumn::texts("", format, words).with_nulls({0}))) ==
          Texts{words[2], "-", "short", "-"});
  }
}

TEST_CASE("a value that its type cannot hold fails its own record") {
  CHECK(
      identities(
          ArrowColumn::of<std::uint64_t>("x", "L", {1, UINT64_MAX, UINT64_MAX}).with_nulls({2})) ==
      Texts{"1", "the value 18446744073709551615 of \"x\" is too large for a long", "-"});
  CHECK_THAT(identities(ArrowColumn::of<std::int64_t>("x", "tss:", {INT64_MAX}))[0],
             Catch::Contains("years 1 to 9999"));
}

TEST_CASE("offsets and nulls apply at every level of a nested column") {
  constexpr std::int64_t kLength = 1'300;
  std::vector<std::int64_t> numbers(kLength);
  std::iota(numbers.begin(), numbers.end(), 0);
  auto inner = ArrowColumn::of("x", "l", numbers).with_nulls({70, 600, 1'299}).sliced(3);
  auto outer =
      ArrowColumn::record("r", kLength - 3, {std::move(inner)}).with_nulls({10, 520}).sliced(2);
  Texts expected;
  for (std::int64_t number = 5; number < kLength; ++number) {
    const bool is_null =
        number == 70 || number == 600 || number == 1'299 || number == 13 || number == 523;
    expected.push_back(is_null ? "-" : std::to_string(number));
  }
  CHECK(identities(outer, "r.x") == expected);
}

TEST_CASE("a batch is checked against the program's schema") {
  Evaluator evaluator{program_for(identity_of("email"), R"({"email": "string"})")};
  const std::vector<std::int64_t> numbers{1};
  CHECK_THROWS_WITH(evaluator.run(Batch{1}.add("emial", numbers)),
                    Catch::Contains("did you mean \"emial\"?"));
  CHECK_THROWS_WITH(evaluator.run(Batch{1}.add("email", numbers)),
                    Catch::Contains("is long, but the program was compiled for string"));
  CHECK_THROWS_WITH(Batch{2}.add("email", numbers),
                    Catch::Contains("has 1 values, but the batch has 2"));
  CHECK_THROWS_WITH(evaluator.run_one({std::int64_t{1}}), Catch::Contains("is no string"));
  CHECK_THROWS_WITH(evaluator.run_one({"a", "b"}), Catch::Contains("has 2 cells"));
}

TEST_CASE("null, the empty string and the marker share a partition, and keep their values") {
  Evaluator evaluator{program_for(identity_of("s"), R"({"s": "string"})", "")};
  const Texts cells{"", "a", "ignored", "__HIVE_DEFAULT_PARTITION__"};
  const std::uint8_t validity = 0b1011;
  const auto& routed = evaluator.run(Batch{4}.add("s", cells, &validity));
  CHECK(outcomes_of(routed) == Texts{"", "a", "-", "__HIVE_DEFAULT_PARTITION__"});
  REQUIRE(routed.partitions().size() == 2);
  CHECK(std::ranges::equal(routed.partitions()[0].rows, std::array{0U, 2U, 3U}));
  CHECK(routed.partitions()[1].path == "v=a");
}

TEST_CASE("ids are dense and stable however widely the keys are spread") {
  const int spread = GENERATE(3, 12, 19, 40, 63);
  Evaluator evaluator{
      program_for(R"([{"type": "identity", "source": "n"}, {"type": "identity", "source": "s"}])",
                  R"({"n": "long", "s": "string"})", "s != skip")};
  std::mt19937_64 random{static_cast<std::uint64_t>(spread)};
  std::map<std::string, partita::PartitionId> known;
  for (const std::size_t rows : {1, 700, 0, 64, 1'500}) {
    std::vector<std::int64_t> numbers;
    Texts words;
    for (std::size_t row = 0; row < rows; ++row) {
      std::mt19937_64 recurring{random() % 400};
      numbers.push_back(static_cast<std::int64_t>(recurring()) >> (63 - spread));
      words.push_back(row % 7 == 3 ? "skip" : std::string(1 + recurring() % 20, 'w'));
    }
    const auto& routed = evaluator.run(Batch{rows}.add("n", numbers).add("s", words));
    std::vector<partita::PartitionId> expected, grouped(rows, partita::kFiltered);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string path = "n_copy=" + std::to_string(numbers[row]) + "/s_copy=" + words[row];
      expected.push_back(words[row] == "skip"
                             ? partita::kFiltered
                             : known.try_emplace(path, known.size()).first->second);
    }
    for (const auto& partition : routed.partitions()) {
      for (const std::uint32_t row : partition.rows)
        grouped[row] = known.at(std::string{partition.path});
    }
    CHECK(std::ranges::equal(routed.ids(), expected));
    CHECK(grouped == expected);
    if (rows > 0)
      CHECK(evaluator.run_one({numbers[0], std::string_view{words[0]}}).id == expected[0]);
  }
  CHECK(evaluator.partition_count() == known.size());
  evaluator.forget();
  CHECK(evaluator.run_one({std::int64_t{5}, "new"}).id == 0);
}

TEST_CASE("one program serves any day, and checks its bindings") {
  const auto program = program_for(R"([{"type": "provided", "name": "v", "values": "int"}])",
                                   R"({"ds": "string"})", "ds=${yyyyMMdd}");
  const auto keeps = [&](partita::Bindings bindings, std::string_view day) {
    bindings.provided = {{"v", "7"}};
    return Evaluator{program, bindings}.run_one({day}).has_partition();
  };
  CHECK(keeps({.business_date = 2024y / 2 / 29}, "20240229"));
  CHECK_FALSE(keeps({.business_date = 2024y / 2 / 28}, "20240229"));
  CHECK(keeps({.execution_time = "2024-02-29T17:30Z", .zone = "Asia/Shanghai"}, "20240229"));
  CHECK_THROWS_WITH(keeps({.business_date = 2023y / 2 / 29}, ""),
                    Catch::Contains("not in the calendar"));
  CHECK_THROWS_WITH(keeps({.business_date = "29/02/2024"}, ""), Catch::Contains("year first"));
  CHECK_THROWS_WITH(Evaluator{program}, Catch::Contains("\"v\" has no value"));
  CHECK_THROWS_WITH((Evaluator{program, {.provided = {{"v", "x"}}}}),
                    Catch::Contains("which is no int"));
}

}  // namespace
}  // namespace evaluator_test
