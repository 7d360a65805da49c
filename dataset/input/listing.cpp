#include "dataset/input/listing.hpp"

#include <algorithm>
#include <filesystem>

#include "dataset/input/scan.hpp"
#include "runtime/text.hpp"

namespace partita::dataset::input {
namespace {

std::optional<Format> binary_format(std::string_view start) {
  if (start.starts_with("PAR1")) return Format::Parquet;
  if (start.starts_with("ARROW1") || start.starts_with("\xFF\xFF\xFF\xFF")) return Format::Arrow;
  if (start.starts_with("Obj\x01")) return Format::Avro;
  return std::nullopt;
}

Format format_by_content(InputFile& file) {
  std::string_view start = file.start();
  if (const auto format = binary_format(start)) return *format;
  if (start.starts_with("PK\x03\x04")) {
    throw file.error("this is a zip archive or a spreadsheet", "unpack it, or save it as CSV");
  }
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  const bool is_json =
      first == std::string_view::npos || start[first] == '{' || start[first] == '[';
  return is_json || file.is_standard_input() ? Format::Json : Format::Csv;
}

// Names that start with a dot or an underscore are metadata, to every tool that writes such trees.
std::vector<std::string> visible_files(const std::string& folder) {
  std::vector<std::string> paths;
  try {
    using Walk = std::filesystem::recursive_directory_iterator;
    for (Walk walk{folder, std::filesystem::directory_options::follow_directory_symlink};
         walk != Walk{}; ++walk) {
      const std::string name = walk->path().filename();
      if (name.starts_with('.') || name.starts_with('_')) {
        walk.disable_recursion_pending();
      } else if (!walk->is_directory()) {
        paths.push_back(walk->path());
      }
    }
  } catch (const std::filesystem::filesystem_error& failure) {
    throw Error{ErrorCode::Io,
                Diagnostic{"cannot list it: " + failure.code().message(), {.origin = folder}}};
  }
  std::ranges::sort(paths);
  return paths;
}

void add_folder(const std::string& folder, Context& context, const std::function<void()>& on_wait,
                std::vector<std::unique_ptr<InputFile>>& files) {
  const std::optional<Format> wanted = context.options.format;
  std::vector<std::string> skipped;
  for (const std::string& path : visible_files(folder)) {
    auto file = std::make_unique<InputFile>(path, on_wait);
    std::optional<Format> format = file->size() ? format_of(path) : std::nullopt;
    if (!format && file->size()) format = wanted ? wanted : binary_format(file->start());
    if (!format || (wanted && format != wanted)) {
      skipped.push_back(path);
      continue;
    }
    file->format = *format;
    files.push_back(std::move(file));
  }
  if (skipped.empty()) return;
  const std::string others =
      skipped.size() == 1 ? "" : " and " + std::to_string(skipped.size() - 1) + " more";
  context.warn({"skipped " + runtime::in_quotes(skipped[0]) + others + ": " +
                    (wanted ? "not in the given format" : "no known format"),
                {.origin = folder},
                "a file that is named as an input is always read"});
}

}  // namespace

std::vector<std::unique_ptr<InputFile>> list_inputs(Context& context,
                                                    const std::function<void()>& on_wait) {
  std::vector<std::string> paths = context.options.paths;
  if (paths.empty()) paths.emplace_back("-");
  if (std::ranges::count(paths, "-") > 1) {
    throw Error{ErrorCode::Usage, "standard input (-) can be read only once"};
  }
  std::vector<std::unique_ptr<InputFile>> files;
  const auto& open = context.options.open;
  for (const std::string& path : paths) {
    if (std::error_code ignored;
        !open && path != "-" && std::filesystem::is_directory(path, ignored)) {
      add_folder(path, context, on_wait, files);
      continue;
    }
    InputFile& file = *files.emplace_back(
        open ? std::make_unique<InputFile>(std::bind_front(std::cref(open), files.size()), path)
             : std::make_unique<InputFile>(path, on_wait));
    const auto format = context.options.format ? context.options.format : format_of(path);
    file.format = format ? *format : format_by_content(file);
  }
  return files;
}

}  // namespace partita::dataset::input
