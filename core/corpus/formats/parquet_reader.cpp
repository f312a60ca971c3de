#include "core/corpus/formats/parquet_reader.h"

#include <algorithm>

#include "core/base/process/shared_library.h"
#include "core/base/process/this_process.h"
#include "core/corpus/parquet/parquet_rows.h"
#include "core/corpus/schemas/record_schemas.h"

namespace lullwork::formats {
namespace {

// Runs a call into the Parquet module, whose errors arrive here only as standard exceptions.
template <class Action>
auto in_module(const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    throw UnreadableFile("Parquet", formatted("It is cut off or damaged ({}). Download or copy it again.",
                                              printable(trimmed(cause.substr(0, cause.find('\n')), " ."))));
  }
}

ParquetRows* open_parquet([[maybe_unused]] const Path& path) {
#ifdef LULLWORK_PARQUET_MODULE
  static const SharedLibrary library(sibling_program(LULLWORK_PARQUET_MODULE));
  auto* const open = library.function<decltype(lullwork_open_parquet)>("lullwork_open_parquet");
  if (open == nullptr)
    fail("Cannot load {}: {}. Build or install Lullwork again.", LULLWORK_PARQUET_MODULE, library.problem());
  return in_module([&] { return open(path.string().c_str()); });
#else
  throw UnreadableFile("Parquet",
                       "Lullwork reads Parquet only on Linux. Save the data as JSONL or CSV, and use that file.");
#endif
}

}  // namespace

void read_parquet(const Path& path, RecordCollector& records, const std::function<void(int64_t bytes)>& on_progress) {
  const std::unique_ptr<ParquetRows> file(open_parquet(path));

  const std::vector<std::string> columns = usable_columns(file->columns(), records.names());
  Value record = {.kind = Value::Kind::object};
  std::vector<int> used;
  for (int column = 0; column < std::ssize(columns); ++column) {
    if (!records.names().find(columns[column])) {
      if (file->has_strings(column)) records.ignore(columns[column]);
      continue;
    }
    used.push_back(column);
    record.keys.push_back(columns[column]);
  }
  in_module([&] { file->start(used); });

  const int64_t size = size_or_zero(path);
  const auto rows = static_cast<double>(std::max<int64_t>(1, file->rows()));
  for (int64_t row = 1;; ++row) {
    const ParquetRows::Next next = in_module([&] { return file->next(record.items); });
    if (next == ParquetRows::Next::end) break;
    const double share = std::min(1.0, static_cast<double>(row) / rows);
    if (row % 32 == 1) on_progress(static_cast<int64_t>(share * static_cast<double>(size)));
    if (next == ParquetRows::Next::row) records.keep_or_drop(record, row);
    if (next == ParquetRows::Next::too_large) records.drop(too_large(), row);
    if (next == ParquetRows::Next::too_many_values) records.drop(too_many_values(), row);
    if (next == ParquetRows::Next::too_deep) records.drop(too_deep(), row);
  }
}

}  // namespace lullwork::formats
