// Writes against a storage that fails, and the parts of the API that the command does not reach.
#include "dataset/write/write.hpp"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>

#include "dataset/store/snapshot.hpp"
#include "dataset/store/write_id.hpp"
#include "partita/maintain.hpp"

namespace partita::dataset::writer {
namespace {

// Counts calls and fails the chosen ones. It also tracks what a power cut would lose.
class FaultyStorage final : public Storage {
 public:
  std::size_t calls = 0;
  std::size_t first_failure = SIZE_MAX;
  bool stays_down = false;  // as after a crash: nothing more reaches the disk
  std::size_t free_bytes = SIZE_MAX;
  bool has_failed = false;
  std::size_t commits = 0;
  std::set<Path> lost_at_commit;
  std::set<Path> unsynced;

  std::shared_ptr<arrow::io::RandomAccessFile> open(const Path& file) override {
    return (enter(), disk_.open(file));
  }
  std::vector<std::string> list(const Path& folder) override {
    return (enter(), disk_.list(folder));
  }
  bool exists(const Path& path) override { return (enter(), disk_.exists(path)); }
  bool remove(const Path& path) override { return (enter(), disk_.remove(path)); }
  void remove_tree(const Path& folder) override { enter(), disk_.remove_tree(folder); }
  std::unique_ptr<Locks> locks(const Path& file, bool is_writer) override {
    return (enter(), disk_.locks(file, is_writer));
  }

  void write(const Path& file, std::uint64_t offset, std::span<const std::string_view> pieces,
             Durability durability) override {
    const auto lock = enter();
    std::string bytes;
    for (const auto piece : pieces) bytes += piece;
    const auto fitting = std::string_view{bytes}.substr(0, free_bytes);
    disk_.write(file, offset, {&fitting, 1}, Durability::Scratch);
    free_bytes -= fitting.size();
    if (durability == Durability::Later) unsynced.insert(file);
    if (fitting.size() < bytes.size()) fail();
  }

  void sync(std::span<const Path> paths) override {
    const auto lock = enter();
    for (const auto& path : paths) unsynced.erase(std::filesystem::canonical(path));
  }

  bool make_folder(const Path& folder) override {
    const auto lock = enter();
    for (auto path = folder; !disk_.exists(path); path = path.parent_path()) {
      if (path.string().find("/_partita/work") == std::string::npos)
        unsynced.insert(path.parent_path());
    }
    return disk_.make_folder(folder);
  }

  bool rename(const Path& from, const Path& to) override {
    const auto lock = enter();
    if (to.filename() == "manifest") {
      ++commits;
      lost_at_commit = unsynced;
    }
    unsynced.insert(to.parent_path());
    return disk_.rename(from, to);
  }

 private:
  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock{mutex_};
    if (calls++ == first_failure || (stays_down && has_failed)) fail();
    return lock;
  }

  [[noreturn]] void fail() {
    has_failed = true;
    throw Error{ErrorCode::Io, "injected"};
  }

  Storage& disk_ = local_storage();
  std::mutex mutex_;
};

using Lines = std::multiset<std::string>;

Lines records_of(std::initializer_list<const char*> cities, int version) {
  Lines lines;
  for (const std::string city : cities) {
    for (int n = 0; n < 2; ++n) {
      lines.insert(R"({"city":")" + city + R"(","n":)" + std::to_string(n) + R"(,"version":)" +
                   std::to_string(version) + "}");
    }
  }
  return lines;
}

void add_lines(const std::string& text, Lines& lines) {
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.insert(line);
}

Lines lines_in(const Snapshot& snapshot) {
  Lines lines;
  for (const auto& file : snapshot.manifest().files) {
    std::string text(file.bytes, '\0');
    read_exactly(*snapshot.open_file(file), file.name, 0, text);
    add_lines(text, lines);
  }
  return lines;
}

// A dataset with the cities a and b, and a write that replaces b and adds c.
struct Replacement {
  Path folder = std::filesystem::canonical(std::filesystem::temp_directory_path()) /
                ("partita-" + new_write_id());
  Path root = folder / "dataset";
  Lines before = records_of({"a", "b"}, 1);
  Lines after = records_of({"b", "c"}, 2);
  Input input = saved(after, "new.jsonl");
  WriteOptions options{.source = {.strategy = R"([{"transform":"identity","source":"city"},
                                 {"transform":"identity","source":"n"}])"},
                       .format = "jsonl",
                       .mode = WriteMode::Replace,
                       .threads = 1};

  Replacement() {
    after.merge(records_of({"a"}, 1));
    FaultyStorage quick;
    write(folder / "original", saved(before, "old.jsonl"), options, quick);
    reset();
  }
  ~Replacement() { std::filesystem::remove_all(folder); }

  [[nodiscard]] Input saved(const Lines& lines, const std::string& name) const {
    std::filesystem::create_directories(folder);
    std::ofstream file{folder / name};
    for (const auto& line : lines) file << line << '\n';
    return {.paths = {folder / name}};
  }

  void reset() const {
    std::filesystem::remove_all(root);
    std::filesystem::copy(folder / "original", root, std::filesystem::copy_options::recursive);
  }

  // False if it reported a failure.
  bool attempt(Storage& storage) const try {
    write(root, input, options, storage);
    return true;
  } catch (const Error& error) {
    REQUIRE(error.code() == ErrorCode::Io);
    return false;
  }

  [[nodiscard]] Lines seen() const { return lines_in(*Snapshot::open(root)); }

  [[nodiscard]] Lines seen_by_glob() const {
    Lines lines;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{root}) {
      if (entry.path().extension() == ".jsonl")
        add_lines(*local_storage().get(entry.path()), lines);
    }
    return lines;
  }

  void check_next_write() const {
    FaultyStorage healthy;
    REQUIRE(attempt(healthy));
    REQUIRE(seen() == after);
    REQUIRE(seen_by_glob() == after);
    REQUIRE(local_storage().list(root / "_partita").size() == 2);
  }
};

TEST_CASE_METHOD(Replacement, "a failure at any storage call leaves the old dataset or the new") {
  const bool is_crash = GENERATE(false, true);
  const bool has_reader = GENERATE(false, true);
  std::set<bool> outcomes;
  for (std::size_t call = 0;; ++call) {
    CAPTURE(is_crash, has_reader, call);
    reset();
    auto reader = has_reader ? Snapshot::open(root) : std::nullopt;
    FaultyStorage storage;
    storage.first_failure = call;
    storage.stays_down = is_crash;
    const bool has_succeeded = attempt(storage);
    if (!storage.has_failed) break;
    outcomes.insert(has_succeeded);
    REQUIRE(seen() == (has_succeeded ? after : before));
    if (!is_crash) REQUIRE(seen_by_glob() == seen());
    if (reader) REQUIRE(lines_in(*reader) == before);
    reader.reset();
    check_next_write();
  }
  CHECK(outcomes.size() == 2);
}

TEST_CASE_METHOD(Replacement, "a crash during recovery is recovered from too") {
  FaultyStorage counter;
  REQUIRE(attempt(counter));
  std::size_t journals = 0;
  for (std::size_t call = 0; call < counter.calls; call += 3) {
    CAPTURE(call);
    reset();
    FaultyStorage crash;
    crash.first_failure = call;
    crash.stays_down = true;
    const auto& expected = attempt(crash) ? after : before;
    for (std::size_t again = 0; local_storage().exists(root / "_partita/journal"); ++again) {
      ++journals;
      FaultyStorage next_crash;
      next_crash.first_failure = again;
      next_crash.stays_down = true;
      REQUIRE_FALSE(attempt(next_crash));
      REQUIRE(seen() == expected);
    }
    REQUIRE(seen_by_glob() == expected);
  }
  CHECK(journals > 0);
}

TEST_CASE_METHOD(Replacement, "a disk that fills at any point leaves the old dataset") {
  for (std::size_t room = 0;; room += 61) {
    CAPTURE(room);
    FaultyStorage storage;
    storage.free_bytes = room;
    if (attempt(storage)) break;
    REQUIRE(seen() == before);
    REQUIRE(seen_by_glob() == before);
    REQUIRE(local_storage().list(root / "_partita").size() == 2);
  }
  CHECK(seen() == after);
}

TEST_CASE_METHOD(Replacement, "a first write that fails at any call leaves nothing in the way") {
  options.mode = WriteMode::Create;
  options.format = GENERATE("jsonl", "parquet");
  for (std::size_t call = 0;; ++call) {
    CAPTURE(call);
    std::filesystem::remove_all(root);
    FaultyStorage storage;
    storage.first_failure = call;
    storage.stays_down = call % 2 == 0;
    FaultyStorage healthy;
    if (!attempt(storage)) REQUIRE(attempt(healthy));
    const auto result = verify(root, {}, 1);
    REQUIRE(result.rows == 4);
    REQUIRE(result.damage.empty());
    if (!storage.has_failed) break;
  }
}

TEST_CASE_METHOD(Replacement, "all that a commit relies on is synced before it") {
  if (GENERATE(false, true)) root = folder / "new/deep/dataset";
  FaultyStorage storage;
  REQUIRE(attempt(storage));
  CHECK(storage.commits == 1);
  CHECK(storage.lost_at_commit.empty());
  CHECK(storage.unsynced.empty());
}

TEST_CASE_METHOD(Replacement, "a snapshot outlives commits, and then its files are cleared") {
  auto first = Snapshot::open(root);
  partita::write(root, input, options);
  auto second = Snapshot::open(root);
  partita::write(root, saved(records_of({"a", "b", "c"}, 3), "third.jsonl"), options);
  CHECK(seen_by_glob() == records_of({"a", "b", "c"}, 3));
  CHECK(lines_in(*first) == before);
  first.reset();
  recover(root);
  CHECK(lines_in(*second) == after);
  CHECK(local_storage().list(root / "_partita/retired") == std::vector<std::string>{"3"});
  second.reset();
  recover(root);
  CHECK_FALSE(local_storage().exists(root / "_partita/retired"));
}

TEST_CASE_METHOD(Replacement, "a host can register a partitioner, and stop a write") {
  struct ByKey final : Partitioner {
    std::size_t task(const Record& record, std::size_t /*tasks*/) const override {
      return static_cast<std::size_t>(std::get<std::int64_t>(record.key[0])) * 20;
    }
  };
  const auto spread = folder / "spread";
  const auto summary =
      partita::write(spread, input,
                     {.source = {.strategy = R"([{"transform":"identity","source":"city"}])"},
                      .extensions = {.partitioners = {{"by-key", std::make_shared<ByKey>()}}},
                      .key = {"n"},
                      .partitioner = "by-key",
                      .tasks = 21});
  CHECK(summary.partitions == 2);
  CHECK(summary.files == 4);

  options.on_progress = [](const Progress& progress) {
    if (progress.phase == Progress::Phase::Committing) throw std::logic_error{"enough"};
  };
  CHECK_THROWS_WITH(partita::write(root, input, options), "enough");
  CHECK(seen_by_glob() == before);
}

TEST_CASE_METHOD(Replacement, "a stream is released even if the write never reads it") {
  ArrowArrayStream stream{.release = [](ArrowArrayStream* self) { self->release = nullptr; }};
  options.mode = WriteMode::Create;
  CHECK_THROWS_WITH(partita::write(root, {.stream = &stream}, options),
                    Catch::Contains("already holds a dataset"));
  CHECK(stream.release == nullptr);
}

TEST_CASE_METHOD(Replacement, "a damaged manifest is refused") {
  const auto text = *local_storage().get(root / "_partita/manifest");
  CHECK(Manifest::parse(text, "m").text() == text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto flipped = text;
    flipped[at] ^= 1;
    REQUIRE_THROWS_AS(Manifest::parse(flipped, "m"), Error);
    REQUIRE_THROWS_AS(Manifest::parse(text.substr(0, at), "m"), Error);
  }
  // With a sound checksum, a path still may not lead out of the dataset.
  for (const auto* partition : {"..", "a=1/../..", "/a=1", "_partita", ""}) {
    auto manifest = Manifest::parse(text, "m");
    manifest.files.resize(1);
    manifest.files[0].partition = partition;
    CHECK_THROWS_WITH(Manifest::parse(manifest.text(), "m"), Catch::Contains("path is malformed"));
  }
}

}  // namespace
}  // namespace partita::dataset::writer
