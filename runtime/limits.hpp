// The limits of docs/input.md that more than one layer enforces.
#pragma once

#include <cstddef>

namespace partita::runtime {

inline constexpr std::size_t kMaxSourceBytes = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxStrategyFields = 256;
inline constexpr std::size_t kMaxMacroOperations = 64;
inline constexpr std::size_t kMaxNesting = 128;
inline constexpr std::size_t kMaxRecordBytes = std::size_t{64} << 20U;
inline constexpr std::size_t kMaxArtifactBytes = std::size_t{64} << 20U;

}  // namespace partita::runtime
