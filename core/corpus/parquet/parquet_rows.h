// What the Parquet module offers. The module links none of Lullwork's own libraries.
#pragma once

#include "core/corpus/formats/value.h"

namespace lullwork::formats {

class ParquetRows {
 public:
  enum class Next : uint8_t { row, too_large, too_many_values, too_deep, end };

  virtual ~ParquetRows() = default;

  virtual std::vector<std::string> columns() const = 0;
  // Whether the column has strings anywhere in it, as far as the file's footer shows.
  virtual bool has_strings(int column) const = 0;
  virtual int64_t rows() const = 0;
  // Only these columns, in rising order, are ever read from the disk.
  virtual void start(const std::vector<int>& columns) = 0;
  // Gives one cell for each of those columns.
  virtual Next next(std::vector<Value>& cells) = 0;
};

// The caller owns the result.
extern "C" ParquetRows* lullwork_open_parquet(const char* path);

}  // namespace lullwork::formats
