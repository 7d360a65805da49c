// Routes a batch that lies in the host's own arrays, without copying it.
#include <iostream>
#include <partita/compile.hpp>
#include <partita/evaluator.hpp>
#include <vector>

int main() {
  const auto program = partita::compile({
      .strategy = R"([{"type": "year", "source": "ts"}, {"type": "month", "source": "ts"}])",
      .filter = "city=hangzhou and ts <= ${yyyyMMdd}",
      .schema = partita::parse_schema(R"({"ts": "long", "city": "string"})"),
  });
  partita::Evaluator evaluator{program, {.business_date = "2024-02-29"}};

  const std::vector<std::int64_t> times{1706659200000, 1709164800000, 1709164800000, 1704067200000};
  const std::vector<std::string_view> cities{"hangzhou", "hangzhou", "oslo", "hangzhou"};
  partita::Batch batch{times.size()};
  batch.add("ts", times).add("city", cities);

  for (const auto& partition : evaluator.run(batch).partitions()) {
    std::cout << partition.path << ':';
    for (const auto row : partition.rows) std::cout << ' ' << row;
    std::cout << '\n';
  }
}
