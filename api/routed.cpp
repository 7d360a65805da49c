#include <algorithm>
#include <utility>

#include "api/routed_impl.hpp"

namespace partita {
namespace {

// A counting sort that touches only the partitions of this batch, however many the evaluator has.
void group_rows(Routed::Impl& routed) {
  auto& partitions = routed.partitions;
  partitions.clear();
  routed.counts.resize(routed.table.partition_count());
  std::uint32_t* const counts = routed.counts.data();
  for (const PartitionId id : routed.ids) {
    if (id < kFailed && counts[id]++ == 0) partitions.push_back({id, routed.table.path(id)});
  }
  std::ranges::sort(partitions, {}, &Partition::id);

  if (routed.grouped_rows.size() < routed.ids.size()) routed.grouped_rows.resize(routed.ids.size());
  std::uint32_t* const rows = routed.grouped_rows.data();
  std::uint32_t start = 0;
  for (Partition& partition : partitions) {
    partition.rows = {rows + start, counts[partition.id]};
    start += std::exchange(counts[partition.id], start);
  }
  std::uint32_t row = 0;
  for (const PartitionId id : routed.ids) {
    if (id < kFailed) rows[counts[id]++] = row;
    ++row;
  }
  for (const Partition& partition : partitions) counts[partition.id] = 0;
  routed.is_grouped = true;
}

}  // namespace

std::span<const PartitionId> Routed::ids() const noexcept { return impl_->ids; }

std::span<const Partition> Routed::partitions() const {
  if (!impl_->is_grouped) group_rows(*impl_);
  return impl_->partitions;
}

std::span<const RecordError> Routed::errors() const noexcept { return impl_->errors; }

Route Routed::route(std::size_t row) const {
  if (row >= impl_->routes.size()) {
    throw Error{ErrorCode::Usage, "the batch has no row " + std::to_string(row)};
  }
  const std::uint32_t route = impl_->routes[row];
  if (route == kFiltered) return {};
  if (route != kFailed) return impl_->table[route];
  return {.id = kFailed,
          .error = std::ranges::lower_bound(impl_->errors, row, {}, &RecordError::row)->message};
}

}  // namespace partita
