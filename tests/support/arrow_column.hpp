// Builds Arrow C arrays without an Arrow library. Copies share their buffers.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "partita/arrow_abi.hpp"

namespace partita::testing {

class ArrowColumn {
 public:
  template <typename T>
  static ArrowColumn of(const char* name, const char* format, const std::vector<T>& values) {
    ArrowColumn column{name, format, std::ssize(values)};
    column.add_buffer(values);
    return column;
  }

  // The format is u, U or vu.
  static ArrowColumn texts(const char* name, const char* format,
                           const std::vector<std::string>& texts) {
    std::vector<char> characters;
    std::vector<std::int32_t> offsets{0};
    std::vector<std::int32_t> views;
    for (const std::string& text : texts) {
      views.insert(views.end(), {static_cast<std::int32_t>(text.size()), 0, 0, 0});
      std::memcpy(&views[views.size() - 3], text.data(), text.size() <= 12 ? text.size() : 4);
      if (text.size() > 12) views.back() = offsets.back();
      characters.insert(characters.end(), text.begin(), text.end());
      offsets.push_back(static_cast<std::int32_t>(characters.size()));
    }
    ArrowColumn column{name, format, std::ssize(texts)};
    if (format[0] == 'U') {
      column.add_buffer(std::vector<std::int64_t>{offsets.begin(), offsets.end()});
    } else {
      column.add_buffer(format[0] == 'v' ? views : offsets);
    }
    column.add_buffer(characters);
    if (format[0] == 'v') column.add_buffer(std::vector<std::int64_t>{offsets.back()});
    return column;
  }

  static ArrowColumn record(const char* name, std::int64_t rows, std::vector<ArrowColumn> fields) {
    ArrowColumn column{name, "+s", rows};
    auto& schemas = column.keep(std::vector<ArrowSchema*>{});
    auto& arrays = column.keep(std::vector<ArrowArray*>{});
    for (ArrowColumn& field : column.keep(std::move(fields))) {
      schemas.push_back(&field.schema);
      arrays.push_back(&field.array);
    }
    column.schema.n_children = column.array.n_children = std::ssize(schemas);
    column.schema.children = schemas.data();
    column.array.children = arrays.data();
    return column;
  }

  // The positions count from before any slicing.
  ArrowColumn with_nulls(const std::vector<std::size_t>& positions) {
    auto& bits = keep(std::vector<std::uint8_t>((array.offset + array.length + 7) / 8, 0xFF));
    for (const std::size_t at : positions) bits[at / 8] ^= 1U << at % 8;
    array.buffers[0] = bits.data();
    array.null_count = -1;
    return *this;
  }

  ArrowColumn sliced(std::int64_t skipped) {
    array.offset += skipped;
    array.length -= skipped;
    return *this;
  }

  ArrowColumn indexing(ArrowColumn dictionary) {
    ArrowColumn& kept = keep(std::move(dictionary));
    schema.dictionary = &kept.schema;
    array.dictionary = &kept.array;
    return *this;
  }

  ArrowSchema schema;
  ArrowArray array;

 private:
  ArrowColumn(const char* name, const char* format, std::int64_t rows)
      : schema{.format = format, .name = name, .release = [](ArrowSchema*) {}},
        array{.length = rows, .n_buffers = 1, .release = [](ArrowArray*) {}} {
    array.buffers = keep(std::vector<const void*>(4)).data();
  }

  template <typename T>
  T& keep(T object) {
    auto kept = std::make_shared<T>(std::move(object));
    kept_.push_back(kept);
    return *kept;
  }

  template <typename T>
  void add_buffer(const std::vector<T>& values) {
    array.buffers[array.n_buffers++] = keep(values).data();
  }

  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace partita::testing
