// A user's own partitioners and `custom` functions, from the host or from a shared library.
//
//   PARTITA_PLUGIN(extensions) { extensions.partitioners["mine"] = std::make_shared<Mine>(); }
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "partita/function.hpp"
#include "partita/partitioner.hpp"

namespace partita {

struct Extensions {
  Functions functions{};
  std::map<std::string, std::shared_ptr<const Partitioner>> partitioners{};
};

// The interface's version, over two sizes that tell standard libraries and their modes apart.
inline constexpr std::uint32_t kPluginAbi =
    1U << 16U | sizeof(std::string) << 8U | sizeof(Extensions);

// Adds what a plugin brings. The library stays loaded. Throws Error (Usage) if it is missing, is no
// plugin, was built for another interface, throws, or repeats a name.
void load_plugin(const std::string& file, Extensions& extensions);

}  // namespace partita

// Defines a plugin's one entry point, which touches nothing unless both sides agree on the ABI.
#define PARTITA_PLUGIN(extensions)                                                \
  static void partita_plugin_body(::partita::Extensions&);                        \
  extern "C" __attribute__((visibility("default"))) std::uint32_t partita_plugin( \
      std::uint32_t abi, void* target) {                                          \
    if (abi == ::partita::kPluginAbi) {                                           \
      partita_plugin_body(*static_cast<::partita::Extensions*>(target));          \
    }                                                                             \
    return ::partita::kPluginAbi;                                                 \
  }                                                                               \
  static void partita_plugin_body(::partita::Extensions& extensions)
