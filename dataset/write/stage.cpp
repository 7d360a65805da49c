// The input is read in rounds, each until the memory for held records is full. Unsorted text is
// then added to its files; anything else is spilled, and merged into files at the end. Either way a
// file is open only while it is written to, and a group's files are as few as their size allows.
#include "dataset/write/stage.hpp"

#include <arrow/type.h>

#include <algorithm>
#include <tuple>

#include "dataset/input/arrow_types.hpp"
#include "dataset/store/layout.hpp"
#include "dataset/write/block_builder.hpp"
#include "dataset/write/sinks.hpp"
#include "runtime/text.hpp"
#include "runtime/text_arena.hpp"

namespace partita::dataset::writer {
namespace {

// Notes each group's first and last key.
class KeyWatchingSink final : public GroupSink {
 public:
  KeyWatchingSink(std::unique_ptr<GroupSink> next, GroupTable& groups)
      : next_{std::move(next)}, groups_{groups} {}

  void begin(std::uint32_t group) override {
    group_ = &groups_.all()[group];
    next_->begin(group);
  }

  void add(std::string_view frames) override {
    Frame last{frames.data()};
    if (group_->first_key.empty()) group_->first_key = last.key();
    for_each_frame(frames, [&](Frame frame) { last = frame; });
    group_->last_key = last.key();
    next_->add(frames);
  }

  void end() override { next_->end(); }

 private:
  std::unique_ptr<GroupSink> next_;
  GroupTable& groups_;
  Group* group_ = nullptr;
};

class Stager {
 public:
  Stager(Intake& intake, const Settings& settings, const StagingArea& area)
      : intake_{intake},
        settings_{settings},
        area_{area},
        crew_{settings.budget.threads, [this] { settings_.report(progress()); }},
        shuffle_{area.storage, area.folder, crew_, settings.arrangement.is_keyed(),
                 settings.budget.held},
        is_streaming_{settings.format != "parquet" && !settings.arrangement.is_keyed()} {}

  void run() {
    while (!intake_.is_blank() && sinks_.size() < crew_.size()) sinks_.push_back(make_sink());
    read_input();
    intake_.finish();
    release_freed_memory();
    is_reading_ = false;
    shuffle_.drain(sinks_);
    sinks_.clear();
    shuffle_.recycle(0);
    if (checks_claim()) check_claim();
  }

  [[nodiscard]] Manifest manifest() {
    Manifest manifest{.description = intake_.description()};
    const auto text = std::make_shared<runtime::TextArena>();
    const auto files = std::make_shared<std::deque<std::vector<StagedFile>>>();
    manifest.owners = {text, files};
    for (auto& group : groups_.all()) {
      const auto partition = text->keep(intake_.partitions().path(group.partition));
      std::size_t index = 0;
      for (const auto& file : files->emplace_back(std::move(group.files))) {
        manifest.files.push_back({partition, text->keep(area_.name(group, index++)), 0, file.rows,
                                  file.bytes, file.checksum, file.ranges});
      }
    }
    manifest.sort_files();
    return manifest;
  }

 private:
  void read_input() {
    std::vector<BlockBuilder> builders;
    while (builders.size() < crew_.size())
      builders.emplace_back(settings_, intake_, groups_, shuffle_);
    const Intake::Task build = [&](std::size_t worker, const RoutedChunk& routed) {
      builders[worker].add(routed);
    };
    while (intake_.feed(crew_, build, [&] { return shuffle_.expected_bytes() >= room(); })) {
      is_streaming_ ? shuffle_.drain(sinks_) : shuffle_.spill();
      shuffle_.recycle(room());
    }
  }

  // For held records, after what the partitions themselves take.
  [[nodiscard]] std::size_t room() const {
    constexpr std::size_t kBytesForGroup = 1'000;  // with what the evaluators remember of it
    constexpr std::size_t kWorthAppending = 256 << 10;
    const auto held = settings_.budget.held;
    const auto tables = groups_.size() * kBytesForGroup + 2 * intake_.partitions().path_bytes();
    const auto room = held - std::min(tables, held / 8 * 7);
    if (!is_streaming_) return room;
    // Short rounds reuse warm memory, and keep the disk busy from the start.
    return std::min(room,
                    std::max(4 * settings_.budget.input / 3, groups_.size() * kWorthAppending));
  }

  [[nodiscard]] std::unique_ptr<GroupSink> make_sink() {
    FileSeries files{area_, groups_, intake_.times().size()};
    const auto& source = intake_.source();
    std::unique_ptr<GroupSink> sink;
    if (const auto format = text_format_of(settings_.format)) {
      const auto columns =
          source.passes_through() ? input::to_arrow(source.schema()) : source.arrow_schema();
      sink =
          make_text_sink(std::move(files), text_header(*format, *columns), settings_.max_file_size);
    } else {
      sink = make_parquet_sink(std::move(files), {source.arrow_schema(), settings_},
                               settings_.max_file_size, settings_.budget.row_group);
    }
    if (!checks_claim()) return sink;
    return std::make_unique<KeyWatchingSink>(std::move(sink), groups_);
  }

  [[nodiscard]] bool checks_claim() const {
    const auto* custom = settings_.arrangement.custom;
    return custom != nullptr && custom->is_sorted_by_path();
  }

  // A task's partitions each come together exactly if their ranges of keys do not overlap.
  void check_claim() {
    std::vector<const Group*> groups;
    for (const auto& group : groups_.all()) groups.push_back(&group);
    std::ranges::sort(groups, {},
                      [](const Group* group) { return std::tie(group->task, group->first_key); });
    const auto overlap =
        std::ranges::adjacent_find(groups, [](const Group* one, const Group* next) {
          return one->task == next->task && one->last_key > next->first_key;
        });
    if (overlap == groups.end()) return;
    const auto path = [&](const Group* group) {
      return std::string{intake_.partitions().path(group->partition)};
    };
    throw Error{ErrorCode::Data,
                "the partitioner " + runtime::in_quotes(settings_.partitioner) +
                    " claims to be sorted by partition path, but its task " +
                    std::to_string(overlap[0]->task) + " comes back to " + path(overlap[0]) +
                    " after " + path(overlap[1]),
                "start its order with the record's path, or drop the claim"};
  }

  [[nodiscard]] Progress progress() const {
    if (is_reading_) return intake_.progress();
    return {Progress::Phase::Writing, shuffle_.drained_bytes(), shuffle_.total_bytes(),
            intake_.summary().read};
  }

  Intake& intake_;
  const Settings& settings_;
  const StagingArea& area_;
  Crew crew_;
  Shuffle shuffle_;
  GroupTable groups_;
  std::vector<std::unique_ptr<GroupSink>> sinks_;
  bool is_streaming_;
  bool is_reading_ = true;
};

}  // namespace

std::vector<Path> Staged::paths() const {
  std::vector<Path> all;
  for (const auto& file : manifest.files) all.push_back(DatasetLayout::staged(folder, file.name));
  return all;
}

Staged stage(const Input& input, const Settings& settings, const Path& dataset,
             const Manifest* base, const StagingArea& area) {
  Intake intake{input, settings, base, &dataset};
  Stager stager{intake, settings, area};
  stager.run();
  return {area.folder, stager.manifest(), intake.summary(), base ? base->last_commit() : 0};
}

}  // namespace partita::dataset::writer
