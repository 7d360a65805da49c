// A plugin with a partitioner and a `custom` function:
//
//   partita write -s strategy.json -o out --plugin ./numeric_keys.so --partitioner numeric-keys
//                 --key id --tasks 4 events.jsonl
#include <charconv>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "partita/plugin.hpp"

namespace {

// Text becomes the integer that it spells; a number or a null stays as it is.
partita::Cell as_number(const partita::Cell& key) {
  const auto* text = std::get_if<std::string_view>(&key);
  if (text == nullptr) return key;
  std::int64_t number = 0;
  const char* end = text->data() + text->size();
  const auto result = std::from_chars(text->data(), end, number);
  if (result.ec != std::errc{} || result.ptr != end) {
    throw std::invalid_argument{"the key '" + std::string{*text} + "' is not an integer"};
  }
  return number;
}

// Coalesces the records to the given number of tasks, and orders each by partition path, then by
// the key read as a number.
class NumericKeys final : public partita::Partitioner {
 public:
  std::size_t task(const partita::Record& record, std::size_t tasks) const override {
    return std::hash<std::string_view>{}(record.path) % tasks;
  }

  void order(const partita::Record& record, partita::SortKey& key) const override {
    key.ascending(record.path);
    for (const auto& cell : record.key) key.ascending(as_number(cell));
  }

  bool is_sorted_by_path() const override { return true; }
};

partita::Value email_domain(const partita::Value& email) {
  const auto& text = std::get<std::string>(email);
  const auto at = text.rfind('@');
  return at == std::string::npos ? partita::Value{} : partita::Value{text.substr(at + 1)};
}

}  // namespace

PARTITA_PLUGIN(extensions) {
  extensions.partitioners["numeric-keys"] = std::make_shared<NumericKeys>();
  const partita::Type text{partita::Kind::String};
  extensions.functions.push_back({{"email_domain", 1, text, text}, email_domain});
}
