// A UnitSeries makes a preset's units on real text, in the order in which a project with one volunteer would.
#pragma once

#include "core/models/recipes/presets.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

class UnitSeries {
 public:
  // Learns a tokenizer from the text, unless the preset's tokens are bytes. Zero keeps the recipe's steps or rows.
  UnitSeries(const Preset& preset, const Path& text, int64_t steps, int64_t rows_per_step);

  const BlobFolder& blobs() const { return blobs_; }
  // Units have in turn the fewest rows that the recipe allows, whose gradients are the noisiest, and the usual number.
  TrainJob next_unit() const;
  // Returns what a cheat might compute in place of the next unit.
  TrainJob next_unit_on_other_rows() const;
  // Applies the next unit's delta to the weights.
  void advance(const std::string& delta);

 private:
  TrainJob unit_from(int64_t first_row) const;

  ScratchFolder scratch_;
  BlobFolder blobs_{scratch_.path() / "blobs"};
  ModelShape shape_;
  Recipe recipe_;
  int64_t budget_tokens_;
  Rows text_;
  TensorSet weights_;
  Hash weights_blob_;
  int64_t round_ = 0;
  int64_t rows_used_ = 0;
};

}  // namespace lullwork
