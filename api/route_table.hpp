// The partitions that an evaluator has met.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "partita/evaluator.hpp"
#include "vm/interner.hpp"
#include "vm/scalar_machine.hpp"

namespace partita {

// A route is a distinct list of values. A partition usually has one, but null, the empty string and
// the null marker's own text are three routes to one folder.
class RouteTable {
 public:
  // The route of the fields that the machine has just rendered.
  std::uint32_t add(const vm::ScalarMachine& machine);

  [[nodiscard]] std::size_t size() const { return routes_.size(); }
  [[nodiscard]] const Route& operator[](std::uint32_t route) const { return routes_[route]; }

  [[nodiscard]] std::size_t partition_count() const { return paths_.size(); }
  [[nodiscard]] std::string_view path(PartitionId id) const { return paths_.text(id); }

 private:
  struct Storage {
    std::vector<Value> values;
    std::vector<std::string> texts;
  };

  std::vector<Route> routes_;
  std::deque<Storage> storage_;
  vm::Interner paths_;
  vm::Interner identities_;  // a path, then which of its fields are null or empty
  std::string scratch_;
};

}  // namespace partita
