// `partita resolve`: a filter with its macros expanded.
#include "partita/resolve.hpp"

#include "cli/commands.hpp"
#include "cli/shared_flags.hpp"
#include "cli/typed_text.hpp"

namespace partita::cli {
namespace {

std::string terms_as_json(const ResolvedFilter& filter) {
  std::string json = "{";
  for (const auto& term : filter.terms) {
    if (json.size() > 1) json += ',';
    append_json_string(term.column, json);
    json += ':';
    append_json_string(term.values.front(), json);
  }
  return json + "}";
}

class ResolveCommand : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"resolve", "print a filter with its date macros expanded",
            "partita resolve 'ds=${yyyyMMld-1d} and city=cn-hangzhou' --business-date 2022-05-10\n"
            "partita resolve --path 'ds=$[yyyyMMdd] and hour=$[HH]' --zone Asia/Shanghai\n"
            "partita resolve '${yyyy-MM-dd~1d-1d}'"};
  }

  void declare(Flags& flags) override {
    flags.text("filter", "FILTER", text_, "a filter, or just macros; put it in single quotes");
    flags.toggle("--json", as_json_, R"(print a filter of = terms as {"ds":"20220530"})");
    flags.toggle("--path", as_path_, "print a filter of = terms as ds=20220530/city=x");
    bindings_.declare_clocks(flags);
    source_.declare_filter(flags).help = "the same as FILTER";
    source_.declare_strategy(flags).help = "lends its zone; an artifact lends its filter too";
    engine_.declare_engine(flags).help = "makes no difference: macros run once, on the VM";
    plugins_.declare(flags);
  }

  Exit run(Console& console) override {
    if (as_json_ && as_path_) throw Error{ErrorCode::Usage, "give --json or --path, not both"};
    if (!text_.empty()) {
      if (!source_.filter.empty()) throw Error{ErrorCode::Usage, "give FILTER or -f, not both"};
      source_.filter = text_;
    }
    const Source source = source_.load(plugins_.functions()).source;
    if (source.filter.empty()) {
      throw Error{ErrorCode::Usage, "resolve needs a filter", "see partita resolve --help"};
    }
    const Bindings bindings = clocks_of(bindings_.bindings(source), source);
    if (is_template(source.filter) && !as_json_ && !as_path_) {
      const Expansion expansion = expand(source.filter, bindings);
      console.warn(expansion.warnings);
      console.out.line(expansion.text);
    } else {
      const ResolvedFilter filter = resolve(source.filter, bindings);
      console.warn(filter.warnings);
      console.out.line(answer(filter));
    }
    return Exit::Done;
  }

 private:
  [[nodiscard]] std::string answer(const ResolvedFilter& filter) const {
    if (!as_json_ && !as_path_) return filter.text;
    // The path refuses the filters that have no JSON form either.
    const auto path = filter.path();
    return as_path_ ? path : terms_as_json(filter);
  }

  std::string text_;
  bool as_json_ = false;
  bool as_path_ = false;
  SourceFlags source_;
  PluginFlags plugins_;
  BindingFlags bindings_;
  EngineFlags engine_;
};

}  // namespace

std::unique_ptr<Command> make_resolve_command() { return std::make_unique<ResolveCommand>(); }

}  // namespace partita::cli
