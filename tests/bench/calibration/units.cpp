#include "tests/bench/calibration/units.h"

#include "core/architecture/model_weights.h"
#include "core/methods/common/schedule.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/tokenizer/bpe_learner.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {
namespace {

Tokenizer tokenizer_for(std::string_view text, int64_t vocabulary, const Path& folder) {
  if (vocabulary <= Tokenizer::of_bytes().size()) return Tokenizer::of_bytes();
  BpeLearner learner;
  learner.add(text);
  make_folder(folder);
  learner.save(vocabulary, folder);
  return Tokenizer::from_folder(folder);
}

// What does not fit one shard is left out.
Shard shard_of(std::vector<Token> tokens, const ModelShape& shape) {
  const int64_t row_length = shape.context + 1;
  const int64_t rows = std::min(std::ssize(tokens) / row_length, max_shard_rows(row_length, shape.vocabulary));
  if (rows < 2) fail("The text has {} tokens, and two rows need {}.", tokens.size(), 2 * row_length);
  tokens.resize(rows * row_length);
  return {row_length, std::move(tokens)};
}

}  // namespace

UnitSeries::UnitSeries(const Preset& preset, const Path& text, int64_t steps, int64_t rows_per_step)
    : shape_(preset.shape),
      recipe_(sized_recipe(preset, preset.default_tokens, 1)),
      budget_tokens_(preset.default_tokens),
      weights_(random_weights(shape_, recipe_.deviation, 0)),
      weights_blob_(blobs_.add(encode_safetensors(weights_)).hash) {
  if (steps > 0) recipe_.steps = steps;
  if (rows_per_step > 0) recipe_.rows_per_step = recipe_.min_rows = rows_per_step;
  const std::string content = read_file(text);
  const Tokenizer tokenizer = tokenizer_for(content, shape_.vocabulary, scratch_.path() / "tokenizer");
  const Shard shard = shard_of(tokenizer.document(content), shape_);
  text_ = {{blobs_.add(encode_shard(shard)).hash, 0, shard.rows()}};
}

TrainJob UnitSeries::unit_from(int64_t first_row) const {
  TrainJob job{.model = whole_model(shape_, weights_blob_),
               .seed = round_,
               .rate_scales = Schedule(recipe_, shape_.context, budget_tokens_).rate_scales(round_),
               .optimiser = recipe_.optimiser};
  append_rows(job.rows, text_, first_row, job.steps() * (round_ % 2 == 0 ? recipe_.min_rows : recipe_.rows_per_step));
  return job;
}

TrainJob UnitSeries::next_unit() const { return unit_from(rows_used_); }

TrainJob UnitSeries::next_unit_on_other_rows() const { return unit_from(rows_used_ + (row_count(text_) / 2)); }

void UnitSeries::advance(const std::string& delta) {
  rows_used_ += row_count(next_unit().rows);
  ++round_;
  CodedDelta(delta).add_to(weights_, -1);
  weights_blob_ = blobs_.add(encode_safetensors(weights_)).hash;
}

}  // namespace lullwork
