// Turns a stream of the Arrow C interface into an Arrow IPC stream, for the command to read. Doing
// it here means that the package needs no Arrow library, and shares a process with any.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "python/native/arrow_stream.hpp"
#include "python/native/ipc_schema.hpp"

namespace partita::python {

class IpcEncoder {
 public:
  explicit IpcEncoder(BatchStream& batches);

  // The next message, without the continuation marker that goes before it; empty at the end. A
  // batch of any size comes in pieces of a few megabytes, so the reader's memory stays bounded.
  [[nodiscard]] std::string next();

 private:
  [[nodiscard]] bool take_batch();
  void add_dictionaries(const IpcColumn& column, const ArrowArray& array, const ArrowArray* before);
  void add_rows();
  void add_message(std::int64_t kind, const Flat& header);

  BatchStream& batches_;
  IpcSchema schema_;
  Owned<ArrowArray> batch_;
  std::int64_t next_row_ = 0;
  std::int64_t piece_rows_ = 64;
  std::string body_;
  std::deque<std::string> messages_;
};

}  // namespace partita::python
