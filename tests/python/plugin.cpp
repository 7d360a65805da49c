// What the tests load as a plugin: a function, and a partitioner that deals keys by their parity.
#include "partita/plugin.hpp"

namespace {

class ByParity final : public partita::Partitioner {
 public:
  [[nodiscard]] std::size_t task(const partita::Record& record, std::size_t tasks) const override {
    return static_cast<std::size_t>(std::get<std::int64_t>(record.key[0])) % tasks;
  }
  void order(const partita::Record& record, partita::SortKey& key) const override {
    key.descending(record.key[0]);
  }
};

partita::Value local_part(const partita::Value& email) {
  const auto& text = std::get<std::string>(email);
  return text.substr(0, text.find('@'));
}

}  // namespace

PARTITA_PLUGIN(extensions) {
  extensions.partitioners["parity"] = std::make_shared<ByParity>();
  extensions.functions.push_back({{.name = "local_part"}, local_part});
}
