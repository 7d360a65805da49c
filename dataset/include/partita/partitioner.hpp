// A partitioner stands between the records and the files: it says which task gets each record, and
// in what order. Each task writes its own files. All that is here is inline, so a plugin needs no
// library to link with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "partita/value.hpp"

namespace partita {

// Valid during the call that it is passed to.
struct Record {
  std::string_view path{};      // of its partition
  std::span<const Cell> key{};  // a cell for each key column
};

// What records are ordered by: the parts are compared in turn, each by its type, with null first.
class SortKey {
 public:
  virtual void ascending(const Cell& part) = 0;
  virtual void descending(const Cell& part) = 0;

 protected:
  ~SortKey() = default;
};

// It is called from several threads at once. An exception from it fails the write.
class Partitioner {
 public:
  virtual ~Partitioner() = default;

  // From 0 to `tasks` - 1.
  [[nodiscard]] virtual std::size_t task(const Record& record, std::size_t tasks) const = 0;
  // The writer does the sorting, at any size. Records with equal keys keep their input order.
  virtual void order(const Record& /*record*/, SortKey& /*key*/) const {}
  // A claim that within a task, each partition's records then come together. It is checked.
  [[nodiscard]] virtual bool is_sorted_by_path() const { return false; }
};

}  // namespace partita
