// Terms on `name=value` folders that have no types.
#include <algorithm>
#include <utility>

#include "compiler/clocks.hpp"
#include "compiler/projection/projection.hpp"
#include "compiler/projection/segment.hpp"
#include "compiler/setup_values.hpp"

namespace partita::compiler {
namespace {

// Text, and the number that it may be.
struct Untyped {
  std::string text;
  std::optional<runtime::Int128> number;

  // Exact for every long, and for 18 digits after the point.
  Untyped(std::string_view given, bool may_be_number)
      : text{given}, number{may_be_number ? runtime::parse_decimal(given, 38, 18) : std::nullopt} {}

  [[nodiscard]] std::strong_ordering compare(const Untyped& other) const {
    return number && other.number ? *number <=> *other.number : text <=> other.text;
  }
};

class FolderTerm {
 public:
  FolderTerm(const grammar::Term& term, std::vector<Untyped> values)
      : column_{term.column}, comparison_{term.comparison}, values_{std::move(values)} {
    for (const Untyped& value : values_) {
      texts_.push_back(value.text);
      if (value.number) numbers_.push_back(*value.number);
    }
    std::ranges::sort(texts_);
    std::ranges::sort(numbers_);
  }

  [[nodiscard]] const std::string& column() const { return column_; }

  // Folders mostly come in order, so the last answer is kept.
  bool holds(std::string_view escaped) {
    if (last_folder_ != escaped) {
      last_folder_ = escaped;
      last_answer_ = test(
          {runtime::unescape_path_value(escaped, runtime::PathStyle::Hive), !numbers_.empty()});
    }
    return last_answer_;
  }

 private:
  [[nodiscard]] bool test(const Untyped& folder) const {
    using enum grammar::Comparison;
    if (folder.text == runtime::kNullDirectory) return comparison_ == IsNull;
    switch (comparison_) {
      case Equal:
      case In: return is_listed(folder);
      case NotEqual:
      case NotIn: return !is_listed(folder);
      case Less: return folder.compare(values_.front()) < 0;
      case LessEqual: return folder.compare(values_.front()) <= 0;
      case Greater: return folder.compare(values_.front()) > 0;
      case GreaterEqual: return folder.compare(values_.front()) >= 0;
      case Between:
        return folder.compare(values_.front()) >= 0 && folder.compare(values_.back()) <= 0;
      default: return comparison_ == IsNotNull;
    }
  }

  [[nodiscard]] bool is_listed(const Untyped& folder) const {
    return std::ranges::binary_search(texts_, folder.text) ||
           (folder.number && std::ranges::binary_search(numbers_, *folder.number));
  }

  std::string column_;
  grammar::Comparison comparison_;
  std::vector<Untyped> values_;
  std::vector<std::string> texts_;
  std::vector<runtime::Int128> numbers_;
  std::optional<std::string> last_folder_;
  bool last_answer_ = false;
};

class FolderProjection final : public Projection {
 public:
  FolderProjection(const grammar::Filter& filter, const Bindings& bindings) {
    const SetupValues texts = expand_values(filter, bindings);
    std::size_t probe = 0;
    for (const grammar::Term& term : filter.terms) {
      std::vector<Untyped> values;
      for (const grammar::FilterValue& value : term.values) {
        values.emplace_back(texts[probe++].text, !value.is_quoted);
      }
      terms_.emplace_back(term, std::move(values));
    }
  }

  Answer answer(std::string_view path, std::span<const KnownRange> /*ranges*/) override {
    Answer result;
    for (std::size_t index = 0; index < terms_.size(); ++index) {
      const auto escaped = value_in(path, terms_[index].column());
      if (escaped && !terms_[index].holds(*escaped)) return {Overlap::None, index};
      if (!escaped && result.overlap == Overlap::All) result = {Overlap::Some, index};
    }
    return result;
  }

 private:
  static std::optional<std::string_view> value_in(std::string_view path, std::string_view column) {
    while (!path.empty()) {
      const std::string_view folder = take_folder(path);
      const std::size_t equals = folder.find('=');
      if (equals == std::string_view::npos) continue;
      const std::string_view name = folder.substr(0, equals);
      if (name.find('%') == std::string_view::npos
              ? name == column
              : runtime::unescape_path_value(name, runtime::PathStyle::Hive) == column) {
        return folder.substr(equals + 1);
      }
    }
    return std::nullopt;
  }

  std::vector<FolderTerm> terms_;
};

}  // namespace

std::unique_ptr<Projection> project_on_folders(const grammar::Filter& filter,
                                               const Bindings& bindings) {
  return std::make_unique<FolderProjection>(filter, bindings);
}

}  // namespace partita::compiler
