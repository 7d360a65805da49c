// Routes one record at a time, as a stream processor would.
#include <iostream>
#include <partita/compile.hpp>
#include <partita/evaluator.hpp>

int main() {
  const auto program = partita::compile({
      .strategy = R"({"zone": "Asia/Shanghai", "fields": [
          {"type": "dateFormat", "source": "ts", "name": "ds", "format": "yyyyMMdd"}]})",
      .schema = partita::parse_schema(R"({"ts": "long"})"),
  });
  partita::Evaluator evaluator{program};

  for (const std::int64_t ts : {std::int64_t{1709227800000}, INT64_MAX}) {
    const partita::Route& route = evaluator.run_one({ts});
    if (route.has_partition()) std::cout << route.path << '\n';
    if (route.id == partita::kFailed) std::cerr << "bad record: " << route.error << '\n';
  }
}
