// The first half of a write or a plan: opens the input, compiles for it, and routes its chunks.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dataset/input/source.hpp"
#include "dataset/write/crew.hpp"
#include "dataset/write/rejects.hpp"
#include "dataset/write/router.hpp"
#include "dataset/write/settings.hpp"

namespace partita::dataset::writer {

struct RoutedChunk {
  input::Chunk& chunk;
  const Batch& batch;
  const Router& router;
  // A task that rejects a row sets its entry to kFailed.
  std::span<PartitionId> partitions;
};

class Intake {
 public:
  using Task = std::function<void(std::size_t worker, const RoutedChunk& routed)>;

  // `base` is null for a new dataset. Without `dataset` this is a plan, which counts bad records.
  Intake(const Input& input, const Settings& settings, const Manifest* base, const Path* dataset);

  // Hands chunks to the crew until the input ends, or `is_full` says to stop; true in that case.
  bool feed(Crew& crew, const Task& task, const std::function<bool()>& is_full);
  // After the last chunk. Frees the input's memory, and completes the description.
  void finish();

  // The input has neither a schema nor a record, so no task will be called.
  [[nodiscard]] bool is_blank() const { return routers_.empty(); }
  [[nodiscard]] const input::Source& source() const { return *source_; }
  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] std::span<const Field> key() const { return key_; }
  [[nodiscard]] std::span<const Field> times() const { return times_; }
  [[nodiscard]] const PartitionTable& partitions() const { return *partitions_; }
  [[nodiscard]] Progress progress() const;
  // The counts of records.
  [[nodiscard]] WriteSummary summary() const;

 private:
  void compile(const Manifest* base);
  void take(input::Chunk chunk, std::size_t worker, const Task& task);
  void pass_on_warnings();

  const Settings& settings_;
  bool keeps_bad_records_;
  std::atomic<std::uint64_t> input_bytes_ = 0;
  std::atomic<std::uint64_t> read_ = 0;
  std::atomic<std::uint64_t> filtered_ = 0;
  std::atomic<std::uint64_t> rejected_ = 0;
  std::optional<std::uint64_t> total_bytes_;
  Crew* crew_ = nullptr;  // while it is being fed
  std::optional<input::Source> source_;
  Description description_;
  std::vector<Field> key_;
  std::vector<Field> times_;
  std::optional<PartitionTable> partitions_;
  std::vector<Router> routers_;
  std::optional<RejectsFile> rejects_;
};

}  // namespace partita::dataset::writer
