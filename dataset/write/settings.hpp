// A write's options, checked, and completed from the dataset that it goes to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "dataset/store/manifest.hpp"
#include "partita/write.hpp"

namespace partita::dataset::writer {

// How records are spread over the files of a partition, and ordered in them.
struct Arrangement {
  const Partitioner* custom = nullptr;
  bool sorts_by_key = false;  // a built-in partitioner does
  bool deals_chunks = false;  // to the tasks in turn
  std::size_t tasks = 1;

  [[nodiscard]] bool is_keyed() const { return sorts_by_key || custom != nullptr; }
};

// The shares of WriteOptions::memory. The input's and the encoders' are never in use together.
struct Budget {
  std::size_t threads = 1;
  std::size_t input = 0;
  std::size_t row_group = 0;  // for each thread
  std::size_t held = 0;       // the records on their way, and what is known of each partition
};

struct Settings : WriteOptions {
  // Throws Error for options that are wrong whatever the dataset and the input. A missing execution
  // time becomes `now`.
  Settings(const WriteOptions& options, Clock::Instant now);

  // False if the batch id is already committed. Throws Error (Conflict) if the mode, the strategy
  // or the format forbids the write. `base` is null if there is no dataset yet.
  [[nodiscard]] bool admit(const Manifest* base, const Path& dataset);

  void warn(const Diagnostic& warning) const;
  void report(const Progress& progress) const;

  Arrangement arrangement;
  Budget budget;
};

[[nodiscard]] std::size_t thread_count(std::size_t wanted);

}  // namespace partita::dataset::writer
