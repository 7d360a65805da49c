// Finds a CSV file's header and separator.
#pragma once

#include <string>
#include <vector>

#include "dataset/input/reader.hpp"
#include "dataset/input/text_stream.hpp"

namespace partita::dataset::input {

struct CsvHeader {
  char separator = ',';
  bool is_padded = false;  // spaces around the separators are layout
  std::string text;
  std::uint64_t line = 0;
  // Without the unnamed columns at the end. None if the file has no rows.
  std::vector<std::string> names;
};

// Leaves the stream after the header. Throws Error (Data) if it cannot be used.
[[nodiscard]] CsvHeader read_csv_header(TextStream& text, const InputFile& file, Context& context);

}  // namespace partita::dataset::input
