#include "cli/progress_bar.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "cli/figures.hpp"
#include "cli/typed_text.hpp"

namespace partita::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::string progress_line(const Progress& progress, double seconds, std::size_t width) {
  if (progress.phase == Progress::Phase::Committing) return "committing";
  const auto done = static_cast<double>(progress.done);
  const double rate = seconds > 0.05 ? done / seconds : 0;
  const std::string label = progress.phase == Progress::Phase::Reading ? "reading" : "writing";
  auto figures = fmt::format("  {}  {}/s", counted(progress.records, "record"),
                             as_size(static_cast<std::uint64_t>(rate)));
  if (progress.total.value_or(0) == 0) return (label + figures).substr(0, width);

  const auto total = static_cast<double>(*progress.total);
  if (rate > 0) {
    const auto left = std::llround(std::max(total - done, 0.0) / rate);
    figures += fmt::format("  {}:{:02} left", left / 60, left % 60);
  }
  figures = fmt::format(" {:3.0f}%", std::min(done / total, 1.0) * 100) + figures;
  constexpr std::size_t kBarWidth = 20;
  if (label.size() + 1 + kBarWidth + figures.size() > width)
    return (label + figures).substr(0, width);
  return label + " " + as_bar(done / total, kBarWidth, "░") + figures;
}

}  // namespace

void ProgressBar::show(const Progress& progress) {
  const auto now = Timer::now();
  const bool is_new_phase = std::exchange(phase_, progress.phase) != progress.phase;
  if (is_new_phase) phase_start_ = now;
  if (progress.phase == Progress::Phase::Waiting) {
    if (is_new_phase) stream_.line("waiting for another write to this dataset to end", Style::Dim);
    return;
  }
  if (!stream_.is_terminal() || now - start_ < std::chrono::milliseconds{300}) return;
  const double seconds = std::chrono::duration<double>{now - phase_start_}.count();
  stream_.raw(kEraseLine).raw(progress_line(progress, seconds, stream_.width() - 1)).flush();
  is_drawn_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(is_drawn_, false)) stream_.raw(kEraseLine).flush();
}

}  // namespace partita::cli
