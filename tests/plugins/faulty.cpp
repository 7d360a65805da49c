// A plugin that goes wrong in the way that the variable FAULT names.
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "partita/plugin.hpp"

namespace {

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr && fault == name;
}

// It orders by the key alone, downwards.
class Faulty final : public partita::Partitioner {
 public:
  std::size_t task(const partita::Record& /*record*/, std::size_t tasks) const override {
    if (has_fault("throws")) throw std::runtime_error{"out of luck"};
    if (has_fault("throws a number")) throw 7;
    return has_fault("task") ? tasks : 0;
  }

  void order(const partita::Record& record, partita::SortKey& key) const override {
    for (const auto& cell : record.key) key.descending(cell);
  }

  bool is_sorted_by_path() const override { return has_fault("claim"); }
};

}  // namespace

extern "C" std::uint32_t partita_plugin(std::uint32_t abi, void* target) {
  if (has_fault("version")) return abi + (1U << 16U);
  if (has_fault("load")) throw std::runtime_error{"no licence"};
  auto& extensions = *static_cast<partita::Extensions*>(target);
  extensions.partitioners["faulty"] = std::make_shared<Faulty>();
  const partita::Type text{partita::Kind::String};
  extensions.functions.push_back(
      {{"email_domain", 2, text, text}, [](auto email) { return email; }});
  return abi;
}
