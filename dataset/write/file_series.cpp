#include "dataset/write/file_series.hpp"

#include <array>

#include "dataset/store/layout.hpp"
#include "runtime/value_text.hpp"

namespace partita::dataset::writer {

std::string StagingArea::name(const Group& group, std::size_t index) const {
  std::string text = "part-" + id;
  runtime::append_integer(first_task + group.task, text += '-', 6);
  runtime::append_integer(static_cast<std::int64_t>(index), text += '-', 6);
  runtime::append_integer(group.id, text += '-');
  return text + '.' + format;
}

void FileSeries::start_file() {
  flush();
  group_->files.push_back({.ranges = std::vector<TimeRange>(time_count_)});
  group_->checksum = {};
}

void FileSeries::flush(std::string_view more) {
  const auto size = pending_.size() + more.size();
  if (size == 0) return;
  file().checksum = group_->checksum.add(pending_.view()).add(more).value();
  const auto name = area_.name(*group_, group_->files.size() - 1);
  area_.storage.write(DatasetLayout::staged(area_.folder, name), file().bytes - size,
                      std::array{pending_.view(), more}, Storage::Durability::Later);
  pending_.clear();
}

}  // namespace partita::dataset::writer
