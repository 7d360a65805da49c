// Turns the input into files in a staging folder, where no reader looks.
#pragma once

#include <cstdint>

#include "dataset/store/manifest.hpp"
#include "dataset/write/file_series.hpp"
#include "dataset/write/settings.hpp"

namespace partita::dataset::writer {

struct Staged {
  Path folder{};
  Manifest manifest{};            // the files, not yet of any commit
  WriteSummary counts{};          // of records
  std::uint64_t base_commit = 0;  // the last one when the columns were typed

  [[nodiscard]] std::vector<Path> paths() const;
};

// The files are written but not synced. `base` is null for a new dataset.
[[nodiscard]] Staged stage(const Input& input, const Settings& settings, const Path& dataset,
                           const Manifest* base, const StagingArea& area);

}  // namespace partita::dataset::writer
