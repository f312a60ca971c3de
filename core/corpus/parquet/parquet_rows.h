// Declares the interface of the Parquet module. The module links none of Lullwork's own libraries.
#pragma once

#include "core/corpus/formats/value.h"

namespace lullwork::formats {

class ParquetRows {
 public:
  enum class Next : uint8_t { row, too_large, too_many_values, too_deep, end };

  virtual ~ParquetRows() = default;

  virtual std::vector<std::string> columns() const = 0;
  // True if the column has strings anywhere in it, as far as the file's footer shows.
  virtual bool has_strings(int column) const = 0;
  virtual int64_t rows() const = 0;
  // Selects the columns, in ascending order. No other column is read from the disk.
  virtual void start(const std::vector<int>& columns) = 0;
  // Reads the next row, with one cell for each selected column.
  virtual Next next(std::vector<Value>& cells) = 0;
};

// The caller owns the result.
extern "C" ParquetRows* lullwork_open_parquet(const char* path);

}  // namespace lullwork::formats
