// Routes a batch that comes through the Arrow C data interface. It links no Arrow library.
#include <array>
#include <iostream>
#include <partita/arrow_export.hpp>
#include <partita/compile.hpp>
#include <partita/evaluator.hpp>

namespace {

void route(const ArrowSchema& schema, const ArrowArray& array) {
  const auto program = partita::compile({
      .strategy = R"([{"transform": "day", "source": "seen"}])",
      .schema = partita::schema_of(schema),
  });
  partita::Evaluator evaluator{program};
  const partita::Batch batch{schema, array};
  const partita::Routed& routed = evaluator.run(batch);
  for (const partita::PartitionId id : routed.ids()) std::cout << evaluator.path(id) << '\n';

  ArrowSchema result_type;
  ArrowArray result;
  partita::export_schema(program, result_type);
  partita::export_array(routed, result);
  std::cout << result.length << " rows of " << result_type.n_children << " columns\n";
  result.release(&result);
  result_type.release(&result_type);
}

template <typename Struct>
void release(Struct* exported) {
  exported->release = nullptr;
}

}  // namespace

// A real host gets the two structs from arrow::ExportRecordBatch, DuckDB, Polars or nanoarrow.
int main() {
  const std::array<std::int64_t, 3> seconds{1709164800, 0, -1};
  const std::uint8_t validity = 0b101;
  std::array<const void*, 2> buffers{&validity, seconds.data()};
  ArrowSchema seen_type{
      .format = "tss:UTC", .name = "seen", .flags = ARROW_FLAG_NULLABLE, .release = release};
  ArrowArray seen{
      .length = 3, .null_count = 1, .n_buffers = 2, .buffers = buffers.data(), .release = release};

  std::array types{&seen_type};
  std::array columns{&seen};
  const void* no_nulls = nullptr;
  route({.format = "+s", .name = "", .n_children = 1, .children = types.data(), .release = release},
        {.length = 3,
         .n_buffers = 1,
         .n_children = 1,
         .buffers = &no_nulls,
         .children = columns.data(),
         .release = release});
}
