// Implements the Parquet module with Apache Arrow.
#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include <algorithm>
#include <stdexcept>

#include "core/corpus/parquet/parquet_rows.h"

namespace lullwork::formats {
namespace {

using Kind = Value::Kind;
using Next = ParquetRows::Next;

void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

// Copies one row out of Arrow's columns, until it passes a limit.
class RowCopier {
 public:
  Next outcome() const { return outcome_; }

  Value copy(const arrow::Array& array, int64_t i, int depth) {
    if (++values_ > max_record_values) outcome_ = Next::too_many_values;
    if (depth >= max_nesting) outcome_ = Next::too_deep;
    if (outcome_ != Next::row || array.IsNull(i)) return {};
    switch (array.type_id()) {
      case arrow::Type::STRING:
      case arrow::Type::BINARY:
        return text(static_cast<const arrow::BinaryArray&>(array).GetView(i));
      case arrow::Type::LARGE_STRING:
      case arrow::Type::LARGE_BINARY:
        return text(static_cast<const arrow::LargeBinaryArray&>(array).GetView(i));
      case arrow::Type::STRING_VIEW:
      case arrow::Type::BINARY_VIEW:
        return text(static_cast<const arrow::BinaryViewArray&>(array).GetView(i));
      case arrow::Type::LIST:
        return list(static_cast<const arrow::ListArray&>(array), i, depth);
      case arrow::Type::LARGE_LIST:
        return list(static_cast<const arrow::LargeListArray&>(array), i, depth);
      case arrow::Type::FIXED_SIZE_LIST:
        return list(static_cast<const arrow::FixedSizeListArray&>(array), i, depth);
      case arrow::Type::STRUCT:
        return object(static_cast<const arrow::StructArray&>(array), i, depth);
      case arrow::Type::MAP:
        return map(static_cast<const arrow::MapArray&>(array), i, depth);
      case arrow::Type::DICTIONARY: {
        const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
        return copy(*coded.dictionary(), coded.GetValueIndex(i), depth);
      }
      case arrow::Type::EXTENSION:
        return copy(*static_cast<const arrow::ExtensionArray&>(array).storage(), i, depth);
      default: {
        std::string number = checked(array.GetScalar(i))->ToString();
        // pandas fills an empty column with NaN.
        return number == "nan" ? Value{} : Value{Kind::number, std::move(number)};
      }
    }
  }

 private:
  Value text(std::string_view bytes) {
    bytes_ += bytes.size();
    if (bytes_ <= max_record_bytes) return {Kind::text, std::string(bytes)};
    outcome_ = Next::too_large;
    return {};
  }

  template <class List>
  Value list(const List& array, int64_t i, int depth) {
    Value value = {Kind::list};
    for (int64_t item = 0; item < array.value_length(i) && outcome_ == Next::row; ++item) {
      value.items.push_back(copy(*array.values(), array.value_offset(i) + item, depth + 1));
    }
    return value;
  }

  Value object(const arrow::StructArray& array, int64_t i, int depth) {
    Value value = {Kind::object};
    for (int field = 0; field < array.num_fields(); ++field) {
      // A column of structs has every key that any of its rows has, and is null where a row lacks one.
      if (array.field(field)->IsNull(i)) continue;
      value.keys.push_back(array.type()->field(field)->name());
      value.items.push_back(copy(*array.field(field), i, depth + 1));
    }
    return value;
  }

  Value map(const arrow::MapArray& array, int64_t i, int depth) {
    Value value = {Kind::object};
    for (int64_t item = 0; item < array.value_length(i) && outcome_ == Next::row; ++item) {
      value.keys.push_back(copy(*array.keys(), array.value_offset(i) + item, depth + 1).text);
      value.items.push_back(copy(*array.items(), array.value_offset(i) + item, depth + 1));
    }
    return value;
  }

  Next outcome_ = Next::row;
  size_t bytes_ = 0;
  size_t values_ = 0;
};

class ArrowRows : public ParquetRows {
 public:
  explicit ArrowRows(const char* path) {
    // Arrow would otherwise hold a row group's columns whole, however large they are.
    parquet::ReaderProperties file_options;
    file_options.enable_buffered_stream();
    file_options.set_buffer_size(1 << 20);
    file_options.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties options(false);
    options.set_pre_buffer(false);

    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(checked(arrow::io::ReadableFile::Open(path)), file_options));
    file_ = checked(builder.properties(options)->Build());
    metadata_ = file_->parquet_reader()->metadata();
  }

  std::vector<std::string> columns() const override {
    std::vector<std::string> names(root().field_count());
    for (int column = 0; column < root().field_count(); ++column) names[column] = root().field(column)->name();
    return names;
  }

  bool has_strings(int column) const override {
    for (int leaf = 0; leaf < metadata_->num_columns(); ++leaf) {
      if (metadata_->schema()->GetColumnRoot(leaf) == root().field(column).get() &&
          metadata_->schema()->Column(leaf)->physical_type() == parquet::Type::BYTE_ARRAY) {
        return true;
      }
    }
    return false;
  }

  int64_t rows() const override { return metadata_->num_rows(); }

  void start(const std::vector<int>& columns) override {
    for (const int column : columns) {
      for (int leaf = 0; leaf < metadata_->num_columns(); ++leaf) {
        if (metadata_->schema()->GetColumnRoot(leaf) == root().field(column).get()) leaves_.push_back(leaf);
      }
    }
    width_ = columns.size();
  }

  Next next(std::vector<Value>& cells) override {
    while (!batch_ || row_ == batch_->num_rows()) {
      if (!read_batch()) return Next::end;
    }
    RowCopier copier;
    cells.resize(width_);
    for (size_t column = 0; column < width_; ++column) cells[column] = copier.copy(*arrays_.at(column), row_, 1);
    ++row_;
    return copier.outcome();
  }

 private:
  const parquet::schema::GroupNode& root() const { return *metadata_->schema()->group_node(); }

  // Returns false at the end of the file. At the end of a row group, it returns true and leaves `batch_` null.
  bool read_batch() {
    if (!batches_) {
      if (group_ == metadata_->num_row_groups()) return false;
      file_->set_batch_size(rows_per_batch(*metadata_->RowGroup(group_)));
      batches_ = checked(file_->GetRecordBatchReader({group_++}, leaves_));
    }
    row_ = 0;
    batch_ = checked(batches_->Next());
    if (!batch_) {
      batches_.reset();
      return true;
    }
    check(batch_->Validate());
    arrays_ = batch_->columns();
    return true;
  }

  // A batch is small even where rows seem small, because dictionary encoding hides the size of repeated values.
  int64_t rows_per_batch(const parquet::RowGroupMetaData& group) const {
    double bytes = 1;
    for (const int leaf : leaves_) bytes += static_cast<double>(group.ColumnChunk(leaf)->total_uncompressed_size());
    return static_cast<int64_t>(
        std::clamp(2e6 * static_cast<double>(group.num_rows()) / std::max(1.0, bytes), 1., 32.));
  }

  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<int> leaves_;
  size_t width_ = 0;
  int group_ = 0;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  arrow::ArrayVector arrays_;
  int64_t row_ = 0;
};

}  // namespace

ParquetRows* lullwork_open_parquet(const char* path) { return new ArrowRows(path); }

}  // namespace lullwork::formats
