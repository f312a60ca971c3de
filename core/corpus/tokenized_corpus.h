// Turns an owner's files into shards: reads them, drops duplicates, tokenizes them, holds some out and cuts the rest
// into rows.
#pragma once

#include <map>
#include <memory>

#include "core/architecture/model_shape.h"
#include "core/corpus/corpus_report.h"
#include "core/corpus/corpus_source.h"
#include "core/jobs/cluster.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct ShardConfig {
  // Only the model's vocabulary and context are used.
  ModelShape model;
  // The data is cut into rows up to four times, at different offsets, if that is needed to supply this many tokens.
  int64_t token_budget = 0;
  // A shard should hold about one unit's rows, so that a volunteer downloads little more than it trains on.
  int64_t rows_per_shard = 0;
  uint64_t seed = 0;
};

struct ClusterConfig {
  int64_t count = 0;
  // If true, passages are assigned to clusters at random, as a baseline for experiments.
  bool at_random = false;
};

// Keeps a corpus as tokens on disk, split into training data and held-out data.
class TokenizedCorpus {
 public:
  // Data that is added to a project is split like any other, but may be as little as the owner likes.
  enum class Split : uint8_t { some_held_out, all_held_out, addition };

  // Stores the tokens in `folder`. It resumes from what an interrupted run left there, if the files, the read options
  // and the tokenizer are the same.
  TokenizedCorpus(const CorpusSource& source, Split split, const Path& folder, const ProgressObserver& observer = {});
  ~TokenizedCorpus();
  TokenizedCorpus(const TokenizedCorpus&) = delete;
  TokenizedCorpus& operator=(const TokenizedCorpus&) = delete;

  const CorpusReport& report() const;
  int64_t training_tokens() const;
  int64_t held_out_tokens() const;
  // Counts the tokens that would have been held out if the model had not been trained on them before.
  int64_t tokens_trained_before() const;
  // Counts the rows of one pass over the training data, padding included.
  int64_t training_rows() const;
  // Returns the rows of one pass over each path of the data, if the paths have weights.
  std::vector<int64_t> weighted_source_rows() const;
  // Returns the mean number of bytes of text that a scored held-out token stands for.
  double bytes_per_token() const;

  // Writes the training rows in shuffled order. A conversation always lies whole in one row.
  Rows write_training(const ShardConfig& config, const BlobFolder& blobs, const ProgressObserver& observer = {}) const;
  // Writes the training data in clusters of equal size, which share the token budget. Throws if the data is too small
  // to fill them all.
  Clustering write_clusters(const ClusterConfig& clusters, const ShardConfig& config, const BlobFolder& blobs,
                            const ProgressObserver& clustering_observer,
                            const ProgressObserver& writing_observer) const;
  // Writes rows in which each held-out token is scored once. The first N rows are a fair sample of all, for any N.
  Rows write_held_out(const ModelShape& model, const BlobFolder& blobs, const ProgressObserver& observer = {}) const;
  // Does the same for each path that has held-out tokens, if there are several paths. The key is the path's index in
  // `data`, which those of `held_out` follow.
  std::map<size_t, Rows> write_held_out_by_path(const ModelShape& model, const BlobFolder& blobs,
                                                const ProgressObserver& observer = {}) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lullwork
