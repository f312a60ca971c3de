// Turns an owner's files into shards: read, drop duplicates, tokenise, hold some out, and cut into rows.
#pragma once

#include "core/corpus/records.h"
#include "core/jobs/cluster.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct CorpusSource {
  std::vector<Path> data;
  // Without any, about a tenth of the data is held out.
  std::vector<Path> held_out;
  Tokenizer tokenizer = Tokenizer::of_bytes();
  // The tokens in a row, which a conversation must fit. Zero sets no limit.
  int64_t context = 0;
  ReadOptions reading = {};
  // The shards on which the model has been trained so far. Nothing that is in them is held out.
  std::vector<Path> trained_shards = {};
  // The tokenizer that made those shards, if its special tokens have been changed since.
  std::optional<Tokenizer> earlier_tokenizer = {};
};

struct CorpusWatch {
  // The share that is done, from 0 to 1.
  std::function<void(double done)> progress = [](double) {};
  std::stop_token stop;
};

struct DropCount {
  std::string reason;
  Path file;
  int64_t count = 0;
  // The first few.
  std::vector<Dropped> examples;
};

// A stretch of a record as the model sees it.
struct SampleSpan {
  std::string text;
  bool scored = false;
};

// An ignored field, an encoding or a data set's split, and the files that have it.
struct FileFinding {
  std::string name;
  // For an encoding: some text of the first file as it was read.
  std::string example;
  int64_t file_count = 0;
  // The first few.
  std::vector<Path> files;
};

struct CorpusReport {
  int64_t files = 0;
  int64_t kept = 0;
  int64_t dropped = 0;
  // Of those kept.
  int64_t conversations = 0;
  // Conversations that lost whole turns at their end, to fit the context.
  int64_t shortened = 0;
  int64_t tokens = 0;
  int64_t scored_tokens = 0;
  // No more than one conversation in a hundred is longer, before any is shortened.
  int64_t long_conversation_tokens = 0;
  std::vector<DropCount> drops;
  std::vector<SampleSpan> sample;
  // Conversations that were shortened or dropped for their length, and the context that every conversation fits.
  int64_t too_long = 0;
  int64_t fitting_context = 0;
  // Conversations with reasoning for which the chat template has no place.
  int64_t reasoning_left_out = 0;
  // Records that spell a special token, which is trained as ordinary letters, and the first such token.
  int64_t spelling_special_tokens = 0;
  std::string spelt_special_token;
  // Fields that hold text and are not trained on.
  std::vector<FileFinding> ignored_fields;
  // Those that are not Unicode.
  std::vector<FileFinding> encodings;
  // The files whose records are held out because their data set has them in a test or validation split.
  FileFinding test_split;
};

// Reads everything and stores nothing. `each` hears of every record that is kept, in order.
CorpusReport check_corpus(const CorpusSource& source, const CorpusWatch& watch = {},
                          const std::function<void(const Record&)>& each = {});

// In a second or two however large the data: exact for a few megabytes, and scaled up from a sample beyond.
CorpusReport estimate_corpus(const CorpusSource& source, const std::stop_token& stop = {});

struct ShardPlan {
  // Gives the vocabulary and the context.
  ModelShape model;
  // Text is cut up to four times, at different offsets, as far as this needs.
  int64_t wanted_tokens = 0;
  // About one unit's worth, so that a volunteer fetches little more than it trains on.
  int64_t rows_per_shard = 0;
  uint64_t seed = 0;
};

struct ClusterPlan {
  int64_t count = 0;
  // As a control.
  bool at_random = false;
};

// A corpus as tokens on disk.
class TokenisedCorpus {
 public:
  enum class Split : uint8_t { some_held_out, all_held_out };

  // Works in `folder`, and goes on from what an interrupted run left there, if the files, the way to read them
  // and the tokenizer are the same.
  TokenisedCorpus(const CorpusSource& source, Split split, const Path& folder, const CorpusWatch& watch = {});
  ~TokenisedCorpus();
  TokenisedCorpus(const TokenisedCorpus&) = delete;
  TokenisedCorpus& operator=(const TokenisedCorpus&) = delete;

  const CorpusReport& report() const;
  int64_t training_tokens() const;
  int64_t held_out_tokens() const;
  // The tokens that would have been held out, if the model had not been trained on them before.
  int64_t tokens_trained_before() const;
  // The rows of one pass over the training data, padding included.
  int64_t training_rows() const;
  // The bytes of text that a scored held-out token stands for, on average.
  double bytes_per_token() const;

  // All are shuffled. A conversation lies whole in one row, and each held-out token is scored once.
  Rows write_training(const ShardPlan& plan, const BlobFolder& blobs, const CorpusWatch& watch = {}) const;
  // The training data in clusters of equal size, which share the plan's tokens. Refuses more than the data can fill.
  Clustering write_clusters(const ClusterPlan& clusters, const ShardPlan& plan, const BlobFolder& blobs,
                            const CorpusWatch& clustering, const CorpusWatch& writing) const;
  // Any number of rows from the start is a fair sample of all of them.
  Rows write_held_out(const ModelShape& model, const BlobFolder& blobs, const CorpusWatch& watch = {}) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// Learns byte-level BPE with at most `size` tokens from a bounded, fair sample of the files, and saves it in the
// folder.
void learn_tokenizer(const std::vector<Path>& data, int64_t size, const Path& folder, const CorpusWatch& watch = {},
                     const ReadOptions& reading = {});

}  // namespace lullwork
