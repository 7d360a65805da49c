// One line on standard error that shows a write's phase, rate and time left.
#pragma once

#include <chrono>
#include <optional>

#include "cli/console.hpp"
#include "partita/write.hpp"

namespace partita::cli {

// Draws only on a terminal, and not for a job that is over in a moment.
class ProgressBar {
 public:
  explicit ProgressBar(Stream& stream) : stream_{stream} {}
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(const Progress& progress);
  // Before anything else is printed.
  void clear();

 private:
  using Timer = std::chrono::steady_clock;

  Stream& stream_;
  Timer::time_point start_ = Timer::now();
  Timer::time_point phase_start_ = start_;
  std::optional<Progress::Phase> phase_;
  bool is_drawn_ = false;
};

}  // namespace partita::cli
