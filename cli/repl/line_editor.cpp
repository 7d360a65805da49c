#include "cli/repl/line_editor.hpp"

#include <histedit.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "cli/help.hpp"
#include "runtime/text.hpp"

namespace partita::cli::repl {
namespace {

constexpr int kHistoryEntries = 1000;
constexpr std::size_t kLongestRemembered = 8192;

std::atomic<bool> interrupted = false;

void note_interrupt(int /*signal*/) { interrupted = true; }

std::string history_file() {
  if (const char* chosen = std::getenv("PARTITA_HISTORY")) return chosen;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string{home} + "/.partita_history";
}

// More keys are waiting only when text is being pasted.
bool is_pasting() {
  int waiting = 0;
  return ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

// A signal just before libedit waits for a key would be missed. Leaving raw mode undoes this.
void make_ctrl_c_a_key() {
  termios modes{};
  if (tcgetattr(STDIN_FILENO, &modes) != 0) return;
  modes.c_cc[VINTR] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

std::string shared_start(std::span<const std::string> words) {
  std::string start = words.front();
  for (const auto& word : words) start.erase(std::ranges::mismatch(start, word).in1, start.end());
  while (!runtime::is_utf8(start)) start.pop_back();
  return start;
}

int characters_in(std::string_view text) {
  return static_cast<int>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

struct LineEditor::Impl {
  Stream& out;
  Completer complete;
  std::unique_ptr<History, decltype(&history_end)> entries{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("partita", stdin, stdout, stderr),
                                                      el_end};
  std::string file = history_file();
  bool continues_entry = false;

  static Impl& of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<Impl*>(self);
  }

  static const char* prompt(EditLine* editor) {
    return of(editor).continues_entry ? "    ...> " : "partita> ";
  }

  static unsigned char on_ctrl_c(EditLine* /*editor*/, int /*key*/) {
    interrupted = true;
    return CC_EOF;
  }

  static unsigned char on_tab(EditLine* editor, int /*key*/) {
    try {
      return of(editor).complete_at_cursor();
    } catch (const std::exception&) {
      return CC_ERROR;  // it must not unwind through libedit
    }
  }

  [[nodiscard]] unsigned char complete_at_cursor() const {
    const LineInfo& line = *el_line(editor.get());
    const std::string before{line.buffer, line.cursor};
    const bool is_json = continues_entry || before.starts_with('{') || before.starts_with('[');
    if (is_json && (is_pasting() || before.find_first_not_of(' ') == std::string::npos)) {
      el_insertstr(editor.get(), "  ");
      return CC_REFRESH;
    }
    const auto [start, candidates] = complete(before);
    if (candidates.empty()) return CC_ERROR;
    const auto typed = std::string_view{before}.substr(start);
    const auto agreed = shared_start(candidates);
    if (agreed.size() > typed.size() || candidates.size() == 1) {
      el_deletestr(editor.get(), characters_in(typed));
      el_insertstr(editor.get(), agreed.c_str());
      return CC_REFRESH;
    }
    std::string listing;
    for (const auto& candidate : candidates)
      listing += candidate.substr(0, candidate.find_last_not_of(' ') + 1) + "  ";
    print_wrapped(out.line(), listing, 0);
    return CC_REDISPLAY;
  }
};

LineEditor::LineEditor(Stream& out, Completer complete) {
  // Everything that Partita reads is UTF-8, whatever the environment says.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // Without SA_RESTART, so that the signal ends a wait for input.
  struct sigaction action{};
  action.sa_handler = note_interrupt;
  sigaction(SIGINT, &action, nullptr);

  impl_.reset(new Impl{out, std::move(complete)});
  HistEvent event{};
  history(impl_->entries.get(), &event, H_SETSIZE, kHistoryEntries);
  history(impl_->entries.get(), &event, H_SETUNIQUE, 1);
  history(impl_->entries.get(), &event, H_LOAD, impl_->file.c_str());

  EditLine* editor = impl_->editor.get();
  el_set(editor, EL_CLIENTDATA, impl_.get());
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, Impl::prompt);
  el_set(editor, EL_HIST, history, impl_->entries.get());
  el_set(editor, EL_ADDFN, "complete", "Complete the word", Impl::on_tab);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_ADDFN, "cancel", "Drop the line", Impl::on_ctrl_c);
  el_set(editor, EL_BIND, "^C", "cancel", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

TypedLine LineEditor::read(bool continues_entry) {
  impl_->continues_entry = continues_entry;
  // Raw mode first: keys typed at a prompt shown in cooked mode would lose their meaning.
  el_set(impl_->editor.get(), EL_PREP_TERM, 1);
  make_ctrl_c_a_key();
  interrupted = false;
  int length = 0;
  const char* text = el_gets(impl_->editor.get(), &length);
  const bool was_interrupted = interrupted.exchange(false);
  if (text != nullptr) return {.text = text};
  impl_->out.line();
  return {was_interrupted ? TypedLine::Ending::Cancel : TypedLine::Ending::EndOfInput};
}

void LineEditor::remember(std::string entry) {
  if (entry.size() > kLongestRemembered) return;
  std::ranges::replace(entry, '\n', ' ');
  HistEvent event{};
  history(impl_->entries.get(), &event, H_ENTER, entry.c_str());
  history(impl_->entries.get(), &event, H_SAVE, impl_->file.c_str());
}

bool is_interrupted() { return interrupted; }

}  // namespace partita::cli::repl
