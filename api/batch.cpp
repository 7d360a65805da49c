#include "partita/batch.hpp"

#include <algorithm>

#include "api/arrow_import.hpp"
#include "api/batch_impl.hpp"
#include "partita/error.hpp"
#include "runtime/text.hpp"

namespace partita {
namespace {

template <typename T>
void add_array(Batch::Impl& batch, std::string_view name, std::span<const T> values,
               Batch::Validity validity, runtime::Layout layout, Kind kind) {
  if (values.size() != batch.rows) {
    throw Error{ErrorCode::Usage,
                "the column " + runtime::in_quotes(name) + " has " + std::to_string(values.size()) +
                    " values, but the batch has " + std::to_string(batch.rows) + " rows"};
  }
  auto& columns = batch.columns.children;
  const auto known = std::ranges::find(columns, name, &runtime::Column::name);
  (known != columns.end() ? *known : columns.emplace_back()) = runtime::Column{
      .name = std::string{name},
      .layout = layout,
      .kind = kind,
      .is_untyped = true,
      // Undoes the offset of a sliced Arrow batch, which is for Arrow's columns only.
      .offset = 0 - batch.columns.offset,
      .validity = validity,
      .values = values.data()};
}

}  // namespace

Batch::Batch(std::size_t rows) : impl_{std::make_unique<Impl>(Impl{.rows = rows})} {}

Batch::Batch(const ArrowSchema& schema, const ArrowArray& array)
    : impl_{std::make_unique<Impl>(
          Impl{static_cast<std::size_t>(array.length), import_columns(schema, &array)})} {}

Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

Batch& Batch::add(std::string_view name, std::span<const bool> values, Validity validity) {
  add_array(*impl_, name, values, validity, runtime::Layout::Bools, Kind::Boolean);
  return *this;
}

Batch& Batch::add(std::string_view name, std::span<const std::int32_t> values, Validity validity) {
  add_array(*impl_, name, values, validity, runtime::Layout::I32, Kind::Int);
  return *this;
}

Batch& Batch::add(std::string_view name, std::span<const std::int64_t> values, Validity validity) {
  add_array(*impl_, name, values, validity, runtime::Layout::I64, Kind::Long);
  return *this;
}

Batch& Batch::add(std::string_view name, std::span<const float> values, Validity validity) {
  add_array(*impl_, name, values, validity, runtime::Layout::F32, Kind::Float);
  return *this;
}

Batch& Batch::add(std::string_view name, std::span<const double> values, Validity validity) {
  add_array(*impl_, name, values, validity, runtime::Layout::F64, Kind::Double);
  return *this;
}

Batch& Batch::add(std::string_view name, std::span<const std::string_view> values,
                  Validity validity) {
  add_array(*impl_, name, values, validity, runtime::Layout::StringViews, Kind::String);
  return *this;
}

Batch& Batch::add(std::string_view name, std::span<const std::string> values, Validity validity) {
  add_array(*impl_, name, values, validity, runtime::Layout::Strings, Kind::String);
  return *this;
}

std::size_t Batch::rows() const noexcept { return impl_->rows; }

Schema schema_of(const ArrowSchema& schema) {
  return {import_columns(schema, nullptr).type()->children};
}

}  // namespace partita
