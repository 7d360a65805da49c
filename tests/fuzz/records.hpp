// A few records of awkward values, for columns of any type.
#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "partita/batch.hpp"
#include "partita/value.hpp"

namespace partita::fuzz {

inline constexpr std::size_t kRows = 12;

// What Records holds for a scalar column.
[[nodiscard]] Cell cell_at(const Field& column, std::size_t row);

// As Arrow arrays, since a host's own cannot hold decimals and nested values.
class Records {
 public:
  explicit Records(std::span<const Field> columns);
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  [[nodiscard]] Batch batch() const { return {root_->schema, root_->array}; }

 private:
  struct Node {
    Field field;
    std::string format{};
    // Exactly as long as they must be, so that the sanitizer sees a read past the end.
    std::vector<std::vector<char>> buffers{};
    std::vector<const void*> addresses{};
    std::vector<ArrowSchema*> schemas{};
    std::vector<ArrowArray*> arrays{};
    ArrowSchema schema{};
    ArrowArray array{};
  };

  Node& add(const Field& field, bool has_nulls);
  static void fill(Node& node);

  std::deque<Node> nodes_;
  const Node* root_;
};

}  // namespace partita::fuzz
