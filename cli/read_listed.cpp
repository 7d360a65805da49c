// `partita read-listed`: one worker's share of a read that many share.
#include <iostream>
#include <set>

#include "cli/commands.hpp"
#include "cli/scan_flags.hpp"
#include "dataset/read/plan.hpp"
#include "runtime/text.hpp"

namespace partita::cli {
namespace {

void keep_listed_files(std::set<std::string> listed, Scan& scan) {
  auto& plan = const_cast<dataset::ScanPlan&>(scan.impl());
  std::vector<ScannedFile> files;
  std::vector<const dataset::DataFile*> recorded;
  for (std::size_t i = 0; i < plan.files.size(); ++i) {
    if (listed.erase(plan.files[i].path) == 0) continue;
    files.push_back(plan.files[i]);
    if (plan.snapshot) recorded.push_back(plan.recorded[i]);
  }
  if (!listed.empty()) {
    throw Error{ErrorCode::Conflict,
                runtime::in_quotes(*listed.begin()) + " is not among the files that can match",
                "a write may have replaced it since it was listed: start the read again"};
  }
  plan.files = std::move(files);
  plan.recorded = std::move(recorded);
}

class ReadListedCommand final : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"read-listed", "read only the files listed on standard input, as Arrow",
            "partita files events -f month=2 --null | head -z -n 10 |"
            " partita read-listed events -f month=2 > first.arrow"};
  }

  void declare(Flags& flags) override {
    scan_.declare(flags);
    flags.list("--columns", "NAME", columns_, "only these, in this order; may be repeated");
    engine_.declare(flags);
  }

  Exit run(Console& console) override {
    if (console.out.is_terminal()) {
      throw Error{ErrorCode::Usage, "Arrow is not for a terminal",
                  "send it to a file: > out.arrow"};
    }
    std::set<std::string> listed;
    for (std::string path; std::getline(std::cin, path, '\0');) listed.insert(path);
    Scan scan = scan_.scan(
        console, {.columns = columns_, .engine = engine_.chosen(), .threads = engine_.threads});
    keep_listed_files(std::move(listed), scan);
    scan.read("arrow", [&](std::string_view bytes) { console.out.print(bytes); });
    return Exit::Done;
  }

 private:
  ScanFlags scan_;
  EngineFlags engine_;
  std::vector<std::string> columns_;
};

}  // namespace

std::unique_ptr<Command> make_read_listed_command() {
  return std::make_unique<ReadListedCommand>();
}

}  // namespace partita::cli
