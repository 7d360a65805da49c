// The tables and their slots are those of Arrow's Message.fbs.
#include "python/native/ipc_encoder.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "partita/error.hpp"
#include "runtime/column.hpp"

namespace partita::python {
namespace {

constexpr std::int64_t kMetadataV5 = 4;
constexpr std::int64_t kSchemaMessage = 1;
constexpr std::int64_t kDictionaryMessage = 2;
constexpr std::int64_t kBatchMessage = 3;
constexpr std::int64_t kPieceBytes = std::int64_t{2} << 20;

// Rows as the buffers count them, the array's own offset included.
struct RowRange {
  std::int64_t first;
  std::int64_t count;
};

// Copies bits so that they start a byte, and gives the number that are set.
std::int64_t append_bits(const void* buffer, RowRange rows, std::string& out) {
  const auto* const bytes = static_cast<const std::uint8_t*>(buffer) + rows.first / 8;
  const auto shift = static_cast<unsigned>(rows.first % 8);
  std::int64_t set = 0;
  for (std::int64_t done = 0; done < rows.count; done += 8) {
    const auto wanted = static_cast<unsigned>(std::min<std::int64_t>(rows.count - done, 8));
    unsigned bits = bytes[done / 8];
    if (shift + wanted > 8) bits |= unsigned{bytes[done / 8 + 1]} << 8U;
    bits = bits >> shift & ((1U << wanted) - 1);
    set += std::popcount(bits);
    out.push_back(static_cast<char>(bits));
  }
  return set;
}

bool has_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.buffers[0] != nullptr;
}

// Copies stretches of columns into a message's body.
class BodyWriter {
 public:
  explicit BodyWriter(std::string& body) : body_{body} { body_.clear(); }

  void add(const IpcColumn& column, const ArrowArray& array, std::int64_t first,
           std::int64_t count) {
    using Shape = IpcColumn::Shape;
    const RowRange rows{array.offset + first, count};
    nodes_.push_back(count);
    nodes_.push_back(column.shape == Shape::Nulls ? count : add_validity(array, rows));
    switch (column.shape) {
      case Shape::Nulls: return;
      case Shape::Bits: append_bits(array.buffers[1], rows, body_); return end_buffer();
      case Shape::Fixed: return add_bytes(array.buffers[1], rows, column.width);
      case Shape::Text: return add_bytes(array.buffers[2], add_offsets(column, array, rows), 1);
      case Shape::Views: return add_views(array, rows);
      case Shape::List:
        return add_children(column.children, array, add_offsets(column, array, rows));
      case Shape::FixedList:
        return add_children(column.children, array,
                            {rows.first * column.width, count * column.width});
      case Shape::Struct: return add_children(column.children, array, rows);
    }
  }

  void add_children(std::span<const IpcColumn> columns, const ArrowArray& parent, RowRange rows) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (std::cmp_not_equal(parent.n_children, columns.size()) ||
          parent.children[i]->length < rows.first + rows.count) {
        throw Error{ErrorCode::Usage, "an Arrow array does not match its schema"};
      }
      add(columns[i], *parent.children[i], rows.first, rows.count);
    }
  }

  [[nodiscard]] Flat header(std::int64_t rows) const {
    return Flat::table({rows, Flat::pairs(nodes_), Flat::pairs(buffers_)});
  }

 private:
  void end_buffer() {
    buffers_.push_back(buffer_start_);
    buffers_.push_back(std::ssize(body_) - buffer_start_);
    pad_to_word(body_);
    buffer_start_ = std::ssize(body_);
  }

  // Gives the number of nulls.
  std::int64_t add_validity(const ArrowArray& array, RowRange rows) {
    const auto valid = has_nulls(array) ? append_bits(array.buffers[0], rows, body_) : rows.count;
    end_buffer();
    return rows.count - valid;
  }

  void add_bytes(const void* buffer, RowRange rows, std::int64_t width) {
    if (rows.count > 0) {
      body_.append(static_cast<const char*>(buffer) + rows.first * width,
                   static_cast<std::size_t>(rows.count * width));
    }
    end_buffer();
  }

  // Gives the bytes or items that the rows hold.
  RowRange add_offsets(const IpcColumn& column, const ArrowArray& array, RowRange rows) {
    return column.width == 4
               ? add_offsets(static_cast<const std::int32_t*>(array.buffers[1]), rows)
               : add_offsets(static_cast<const std::int64_t*>(array.buffers[1]), rows);
  }

  template <typename Offset>
  RowRange add_offsets(const Offset* all, RowRange rows) {
    std::vector<Offset> offsets(static_cast<std::size_t>(rows.count) + 1);
    const Offset base = rows.count > 0 ? all[rows.first] : 0;
    for (std::int64_t i = 1; i <= rows.count; ++i) offsets[i] = all[rows.first + i] - base;
    add_bytes(offsets.data(), {0, rows.count + 1}, sizeof(Offset));
    return {base, offsets.back()};
  }

  // The buffers behind views may hold far more than these rows, so their text is gathered.
  void add_views(const ArrowArray& array, RowRange rows) {
    const auto* const validity =
        static_cast<const std::uint8_t*>(has_nulls(array) ? array.buffers[0] : nullptr);
    const auto text_at = [&](std::int64_t index) {
      const auto row = static_cast<std::size_t>(rows.first + index);
      const bool is_valid = validity == nullptr || runtime::bit_at(validity, row);
      return is_valid ? runtime::view_text(array.buffers[1], array.buffers + 2, row) : "";
    };
    std::vector<std::int64_t> offsets(static_cast<std::size_t>(rows.count) + 1);
    for (std::int64_t i = 0; i < rows.count; ++i) {
      offsets[i + 1] = offsets[i] + std::ssize(text_at(i));
    }
    add_bytes(offsets.data(), {0, rows.count + 1}, sizeof(std::int64_t));
    for (std::int64_t i = 0; i < rows.count; ++i) body_ += text_at(i);
    end_buffer();
  }

  std::string& body_;
  std::int64_t buffer_start_ = 0;
  std::vector<std::int64_t> nodes_;    // pairs of a length and a count of nulls
  std::vector<std::int64_t> buffers_;  // pairs of a start and a length
};

// Both must be alive, or the addresses prove nothing.
bool is_same_memory(const ArrowArray& a, const ArrowArray& b) {
  return a.offset == b.offset && a.length == b.length &&
         std::ranges::equal(std::span(a.buffers, a.n_buffers), std::span(b.buffers, b.n_buffers)) &&
         std::ranges::equal(std::span(a.children, a.n_children),
                            std::span(b.children, b.n_children),
                            [](auto* x, auto* y) { return is_same_memory(*x, *y); }) &&
         (a.dictionary == nullptr || is_same_memory(*a.dictionary, *b.dictionary));
}

}  // namespace

IpcEncoder::IpcEncoder(BatchStream& batches) : batches_{batches}, schema_{batches.schema()} {
  add_message(kSchemaMessage, schema_.header);
}

std::string IpcEncoder::next() {
  if (messages_.empty()) {
    if (next_row_ == batch_.length && !take_batch()) return {};
    add_rows();
  }
  std::string message = std::move(messages_.front());
  messages_.pop_front();
  return message;
}

bool IpcEncoder::take_batch() {
  Owned<ArrowArray> batch = batches_.next();
  while (batch && batch.length == 0) batch = batches_.next();
  if (!batch) return false;
  std::string unused;
  if (has_nulls(batch) &&
      append_bits(batch.buffers[0], {batch.offset, batch.length}, unused) < batch.length) {
    throw Error{ErrorCode::Data, "a whole record is null", "drop the null rows first"};
  }
  add_dictionaries({.children = schema_.columns}, batch, batch_ ? &batch_ : nullptr);
  batch_ = std::move(batch);
  next_row_ = 0;
  return true;
}

// Those that differ from the batch before, inner ones first.
void IpcEncoder::add_dictionaries(const IpcColumn& column, const ArrowArray& array,
                                  const ArrowArray* before) {
  if (!column.dictionary_id) {
    for (std::int64_t i = 0; i < std::min(array.n_children, std::ssize(column.children)); ++i) {
      add_dictionaries(column.children[i], *array.children[i],
                       before != nullptr ? before->children[i] : nullptr);
    }
    return;
  }
  const ArrowArray& values = *array.dictionary;
  if (before != nullptr && is_same_memory(values, *before->dictionary)) return;
  add_dictionaries(column.children.front(), values, nullptr);
  BodyWriter body{body_};
  body.add(column.children.front(), values, 0, values.length);
  add_message(kDictionaryMessage, Flat::table({*column.dictionary_id, body.header(values.length)}));
}

void IpcEncoder::add_rows() {
  const std::int64_t rows = std::min(piece_rows_, batch_.length - next_row_);
  BodyWriter body{body_};
  body.add_children(schema_.columns, batch_, {batch_.offset + next_row_, rows});
  add_message(kBatchMessage, body.header(rows));
  next_row_ += rows;
  const std::int64_t fitting = rows * kPieceBytes / (std::ssize(body_) + rows);
  piece_rows_ = std::clamp<std::int64_t>(fitting, 1, 8 * piece_rows_);
}

void IpcEncoder::add_message(std::int64_t kind, const Flat& header) {
  const std::string metadata = Flat::table({kMetadataV5, kind, header, std::ssize(body_)}).finish();
  std::string& message = messages_.emplace_back();
  append_number(static_cast<std::int32_t>(metadata.size()), message);
  message.append(metadata).append(body_);
}

}  // namespace partita::python
