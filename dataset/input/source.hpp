// Records from files, pipes or a host, in chunks that all have one schema.
//
//   input::Source source{{.paths = files, .needs = needs}};
//   const auto program = compile({.strategy = json, .schema = source.schema()});
//   input::for_each_chunk(source, threads, [&](std::size_t worker, input::Chunk& chunk) {
//     const input::BatchView view{*chunk.batch};
//     const auto& routed = evaluators[worker].run(view.batch());
//   });
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/input/format.hpp"
#include "partita/arrow_abi.hpp"
#include "partita/error.hpp"
#include "partita/schema.hpp"

namespace arrow {
class RecordBatch;
class Schema;
}  // namespace arrow

namespace arrow::io {
class RandomAccessFile;
}  // namespace arrow::io

namespace parquet {
class RowGroupMetaData;
}  // namespace parquet

namespace partita::dataset::input {

// How a column is used, which guides the inference of its type.
enum class Use : std::uint8_t {
  Compared,  // by a filter, or as a key
  Time,      // as a time source without `parse`, or as a clock
  Verbatim,  // hashed, truncated, copied into the path or parsed: never inferred as a time
};

// A name may be dotted, repeated with other uses, or absent from the input (a filter may name a
// partition field): it is the compiler that refuses a misspelt source.
struct Need {
  std::string name;
  Use use = Use::Compared;
  std::int64_t per_second = 1'000;  // the unit of a time that is a number
};

struct Options {
  // Files, folders and pipes. `-` is standard input, and so is an empty list.
  std::vector<std::string> paths{};
  // If set, `paths` only name the files, and this opens one by its index, as often as it is needed.
  std::function<std::shared_ptr<arrow::io::RandomAccessFile>(std::size_t index)> open{};
  // Read instead of `paths`. The source takes it over and releases it.
  ArrowArrayStream* stream = nullptr;
  // By default each file's extension decides, then its first bytes.
  std::optional<Format> format{};

  Schema declared{};  // may cover only some columns, and wins over everything else
  Schema stored{};    // of the dataset that is added to or read; its columns come first
  std::vector<Need> needs{};
  // The files are a Partita dataset's own, so a CSV row with only empty cells is a record.
  bool is_dataset = false;
  // `declared` is an artifact's, so files with a schema of their own must have the needed columns.
  bool is_compiled = false;

  // If false, batches hold only the needed columns, and the others' types are not enforced.
  bool all_columns = true;
  // The text format that the caller writes (Json or Csv). See Source::passes_through().
  std::optional<Format> pass_through{};
  // If false, decode() throws a piece's first bad record instead of listing it.
  bool keep_bad_records = false;
  // Lets a caller skip Parquet row groups by their statistics.
  std::function<bool(const parquet::RowGroupMetaData&)> keep_row_group{};
  // Called several times a second while a pipe is silent. An exception from it stops the reading.
  std::function<void()> on_wait{};

  // Pieces are sized so that `threads` of them, decoded, fit in `memory` bytes.
  std::size_t memory = std::size_t{64} << 20U;
  std::size_t threads = 1;
};

struct BadRecord {
  std::uint64_t line = 0;
  std::string reason{};
  std::string hint{};
  std::string raw{};  // as it came, so perhaps not UTF-8; JSON for a binary format
};

// The records of a piece, all from one file. It owns what it points at, and may be kept.
struct Chunk {
  std::uint64_t number = 0;       // from 0, in input order, without gaps
  std::size_t file_index = 0;     // in Source::files()
  std::string file{};             // as messages name it
  std::uint64_t input_bytes = 0;  // its share of Source::total_bytes()

  // The good records, with Source::arrow_schema(). Never null, but it may have no rows.
  std::shared_ptr<arrow::RecordBatch> batch{};
  // Each row's text without its line end; empty for Parquet and Arrow.
  std::vector<std::string_view> raw{};
  std::vector<BadRecord> bad{};  // by line

  // Each row's line. A binary format counts records instead, and may leave it to `first_line`.
  std::vector<std::uint64_t> lines{};
  std::uint64_t first_line = 1;
  std::shared_ptr<const void> storage{};  // what `raw` points into

  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] std::uint64_t line(std::size_t row) const {
    return lines.empty() ? first_line + row : lines[row];
  }
  // The Error (Data) that stops a run at this record.
  [[nodiscard]] Error error(const BadRecord& record) const;
};

// Some records, framed but not yet decoded.
class Piece {
 public:
  virtual ~Piece() = default;
  // Call it once, on any thread, while the source lives. Different pieces decode in parallel.
  // Throws Error (Data) for a damaged file, and for a record that is good but does not fit the
  // inferred schema (a late column); the hint has the `--schema` that takes it in.
  [[nodiscard]] virtual Chunk decode() = 0;

  std::uint64_t number = 0;
};

class Source {
 public:
  // Lists the inputs, and reads as many first records as the schema takes. Throws Error.
  explicit Source(Options options);
  Source(Source&& other) noexcept;
  Source& operator=(Source&& other) noexcept;
  ~Source();

  // Every column, needed or not: compile against this.
  [[nodiscard]] const Schema& schema() const;
  // Of the batches. With all columns it follows schema(), but keeps a binary input's own types
  // (unsigned and narrow integers, timestamp units). It has no dictionary, large or view types.
  [[nodiscard]] const std::shared_ptr<arrow::Schema>& arrow_schema() const;
  // There is neither a schema nor a record: compile nothing, and give an empty result. There may
  // still be pieces, with bad records only.
  [[nodiscard]] bool is_blank() const;

  // True if all inputs have the format of Options::pass_through. Batches then hold only the needed
  // columns, and Chunk::raw is ready to write, each with a newline: one line of JSON, or a
  // comma-separated row with the columns of schema(), whatever the input's dialect was.
  [[nodiscard]] bool passes_through() const;
  // After the last piece: schema(), with the late columns and wider types that passed through.
  [[nodiscard]] Schema final_schema() const;

  [[nodiscard]] std::span<const std::string> files() const;
  // On disk; unknown if an input is a pipe or a stream.
  [[nodiscard]] std::optional<std::uint64_t> total_bytes() const;
  // Those since the last call. Later files may add more, so call it again at the end.
  [[nodiscard]] std::vector<Diagnostic> take_warnings();

  // The next piece, or null at the end. For one thread at a time. Throws Error.
  [[nodiscard]] std::unique_ptr<Piece> next();
  // From any thread: a next() that waits for a silent pipe, now or later, throws.
  void cancel() noexcept;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

using ChunkTask = std::function<void(std::size_t worker, Chunk& chunk)>;

// Decodes all pieces on up to `threads` threads, the caller's among them, one chunk a thread at a
// time. For each chunk a worker (0 to threads - 1) calls `work`, in parallel with the others, then
// waits its turn and calls `in_order`, so results can wait in the worker's own state. Either may be
// empty. If anything throws, the run stops, and the first exception in input order is rethrown.
void for_each_chunk(Source& source, std::size_t threads, const ChunkTask& work,
                    const ChunkTask& in_order = {});

}  // namespace partita::dataset::input
