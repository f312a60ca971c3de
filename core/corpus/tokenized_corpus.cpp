#include "core/corpus/tokenized_corpus.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/corpus/clustering/cluster_subset.h"
#include "core/corpus/preparing/shard_writing.h"
#include "core/corpus/preparing/tokenizing_pipeline.h"

namespace lullwork {
namespace {

using namespace preparing;

// With fewer rows of text, a model can only memorise them.
constexpr int64_t min_text_rows = 64;
// A pretrained model learns a name or a style from far less data, so conversations have a lower minimum.
constexpr int64_t min_conversations = 16;
constexpr int64_t min_conversation_tokens = 1000;
// Beyond this many differently cut passes, the rows repeat as they are.
constexpr int64_t max_passes = 4;
constexpr int64_t max_shards = 4096;
constexpr int64_t min_cluster_rows = 16;

// Raise this whenever the same records start to be stored as different tokens.
constexpr int behaviour_version = 3;

struct TokenizingResult {
  CorpusReport report;
  std::vector<SplitSource> sources;
};

TokenizingResult tokenize_into(TokenStore& store, const CorpusSource& source, const CorpusFiles& files,
                               const ProgressObserver& observer) {
  TokenizingPipeline pipeline(source, files, observer, {.store = &store});
  try {
    pipeline.read_all();
  } catch (const Stopped&) {
    pipeline.flush();
    store.save();
    throw;
  }
  const ReportBuilder& builder = pipeline.flush();
  store.finish();
  TokenizingResult result{builder.report()};
  // A test split may have been published without its answers. Data is then held out from the train split instead.
  const bool has_test_split = result.report.test_split.file_count > 0;
  for (size_t file = 0; file < files.all.size(); ++file) {
    const bool is_split = has_test_split && files.all[file].split != DataSplit::none;
    result.sources.push_back({builder.chunks_of(file), !files.owner_chose && !is_split});
    const size_t paths = source.data.size() + source.held_out.size();
    if (paths > 1 && (paths <= max_data_sources || !source.weights.empty()))
      result.sources.back().path = files.all[file].source;
  }
  return result;
}

std::string note_on_drops(const CorpusReport& report) {
  if (report.drops.empty()) return "";
  const DropCount& most = report.drops.front();
  const bool names_context = report.kept > 0 && report.too_long > 0;
  return formatted(
      " Records dropped: {}, such as in {}: {}{}.{}", with_commas(report.dropped), most.file.string(), most.reason,
      most.examples.empty() || most.examples.front().detail.empty() ? "" : " (" + most.examples.front().detail + ")",
      names_context ? formatted(" Every conversation fits a context of {}.", with_commas(report.fitting_context)) : "");
}

void require_any_records(const CorpusReport& report, const CorpusFiles& files, int64_t context) {
  if (report.kept > 0) return;
  if (report.too_long > 0) {
    fail(
        "No conversation's answer fits in a row of {} tokens, and all would fit in {}. Choose a larger model with "
        "--model, or longer rows with --set model.context=N.{}",
        with_commas(context), with_commas(report.fitting_context), note_on_drops(report));
  }
  fail("There is no text in {}{}.{}", files.all.at(0).path.string(), files.all.size() > 1 ? " or the other files" : "",
       note_on_drops(report));
}

void require_enough_data(const SplitSubsets& subsets, const CorpusReport& report, int64_t context) {
  const TokenSubset& training = subsets.training;
  const int64_t conversations = std::ssize(training.conversations);
  const int64_t needed = std::max<int64_t>(min_text_rows * context, 1);
  if (training.tokens() < needed &&
      (conversations < min_conversations || training.tokens() < min_conversation_tokens)) {
    if (training.conversation_tokens > training.text_tokens) {
      fail(
          "There are too few conversations: {} with {} tokens to train on, and this model needs at least {} with {}. "
          "Add more conversations.{}",
          conversations, with_commas(training.tokens()), min_conversations,
          with_commas(std::min(needed, min_conversation_tokens)), note_on_drops(report));
    }
    fail("There is too little text: {} tokens to train on, and this model needs at least {}. Add more text.{}",
         with_commas(training.tokens()), with_commas(needed), note_on_drops(report));
  }
  if (subsets.held_out.conversations.empty() && subsets.held_out.text_tokens < context) {
    if (subsets.trained_before > 0) {
      fail(
          "The model has been trained on this data before, so too little of it can be held out to measure the model "
          "fairly. Add new data, or name data that the model has not seen with --holdout.");
    }
    fail("There is too little held-out text: {} tokens, and this model needs at least {}.{}",
         with_commas(subsets.held_out.text_tokens), with_commas(context), note_on_drops(report));
  }
}

// Returns the options for one of `subsets` subsets that share the token budget.
ShardingOptions sharding_options(const TokenSubset& subset, int64_t conversation_rows, const ShardConfig& config,
                                 int64_t subsets) {
  // Padding uses up the budget as any token does.
  const int64_t pass_tokens = std::max<int64_t>(subset.text_tokens + (conversation_rows * config.model.context), 1);
  const int64_t passes = std::clamp<int64_t>(((config.token_budget - 1) / subsets / pass_tokens) + 1, 1, max_passes);
  const int64_t all_rows = subsets * passes * pass_tokens / config.model.context;
  return {passes, std::max(config.rows_per_shard, (all_rows / max_shards) + 1), config.seed};
}

// Counts how often each id is a scored target.
std::vector<int64_t> count_targets(const TokenStore& store, const TokenSubset& subset, int64_t vocabulary) {
  constexpr int64_t tokens_at_once = 1 << 16;
  std::vector<int64_t> counts(vocabulary);
  std::vector<Token> tokens;
  for (const bool conversations : {false, true}) {
    TokenReader reader(store, conversations);
    for (const TokenRange& range : conversations ? subset.conversations : subset.text) {
      // A range starts with a document or with the text's first row. Either way, its first token is not a target.
      for (int64_t done = 1; done < range.count; done += tokens_at_once) {
        tokens.clear();
        reader.append_to(tokens, {range.first + done, std::min(tokens_at_once, range.count - done)});
        for (const Token& token : tokens) counts.at(token.id) += token.scored ? 1 : 0;
      }
    }
  }
  return counts;
}

}  // namespace

struct TokenizedCorpus::Parts {
  Parts(const CorpusSource& source, const Path& folder)
      : tokenizer(source.tokenizer),
        context(source.context),
        store(folder,
              formatted("{} {} {} {}", behaviour_version, context, tokenizer.content_hash(),
                        source.read_options.cache_key()),
              stored_token_bytes(tokenizer.size())) {}

  Tokenizer tokenizer;
  int64_t context;
  TokenStore store;
  CorpusReport report;
  SplitSubsets subsets;
  int64_t conversation_rows = 0;
  std::vector<WeightedSubset> mixture;
};

TokenizedCorpus::TokenizedCorpus(const CorpusSource& source, Split split, const Path& folder,
                                 const ProgressObserver& observer) {
  const CorpusFiles files =
      split == Split::all_held_out ? held_out_files_of(source.data, source.read_options) : files_of(source);
  parts_ = std::make_unique<Parts>(source, folder);
  const TokenizingResult result = tokenize_into(parts_->store, source, files, observer);
  parts_->report = result.report;
  require_any_records(parts_->report, files, source.context);
  parts_->subsets = split_corpus(parts_->store, result.sources, TrainedRows(source, observer.stop));
  if (split == Split::some_held_out) {
    require_enough_data(parts_->subsets, parts_->report, source.context);
  } else if (parts_->report.scored_tokens == 0 || (split == Split::addition && training_tokens() < 2)) {
    fail("The text has no token to predict: a document needs at least two.");
  }
  if (source.context > 0) parts_->conversation_rows = conversation_rows(parts_->subsets.training, source.context);
  for (size_t path = 0; path < source.weights.size(); ++path) {
    const TokenSubset& training = parts_->subsets.by_path[path].training;
    if (training.tokens() < 2)
      fail("{} has a weight, but nothing to train on.{}", source.data.at(path).string(), note_on_drops(parts_->report));
    parts_->mixture.push_back({&training, source.weights[path]});
  }
}

TokenizedCorpus::~TokenizedCorpus() = default;

const CorpusReport& TokenizedCorpus::report() const { return parts_->report; }

int64_t TokenizedCorpus::training_tokens() const { return parts_->subsets.training.tokens(); }

int64_t TokenizedCorpus::held_out_tokens() const { return parts_->subsets.held_out.tokens(); }

int64_t TokenizedCorpus::tokens_trained_before() const { return parts_->subsets.trained_before; }

int64_t TokenizedCorpus::training_rows() const {
  if (parts_->context == 0) fail("Rows cannot be counted without a context.");
  return text_rows(parts_->subsets.training, parts_->context) + parts_->conversation_rows;
}

std::vector<int64_t> TokenizedCorpus::weighted_source_rows() const {
  std::vector<int64_t> rows;
  rows.reserve(parts_->mixture.size());
  for (const auto& [subset, weight] : parts_->mixture)
    rows.push_back(text_rows(*subset, parts_->context) + conversation_rows(*subset, parts_->context));
  return rows;
}

double TokenizedCorpus::bytes_per_token() const {
  const Tokenizer& tokenizer = parts_->tokenizer;
  const std::vector<int64_t> counts = count_targets(parts_->store, parts_->subsets.held_out, tokenizer.size());
  const TokenizerTables tables = tokenizer.tables();
  int64_t tokens = 0;
  int64_t bytes = 0;
  for (uint32_t id = 0; id < counts.size(); ++id) {
    tokens += counts[id];
    // A mark such as the end of a document stands for no text.
    if (counts[id] > 0 && !tables.entries.at(id).special) {
      bytes += counts[id] * std::ssize(tokenizer.decode(std::span(&id, 1)));
    }
  }
  return bytes == 0 ? 1 : static_cast<double>(bytes) / static_cast<double>(tokens);
}

Rows TokenizedCorpus::write_training(const ShardConfig& config, const BlobFolder& blobs,
                                     const ProgressObserver& observer) const {
  const TokenSubset& training = parts_->subsets.training;
  ShardingOptions options = sharding_options(training, parts_->conversation_rows, config, 1);
  const std::vector<WeightedSubset>& mixture = parts_->mixture;
  if (mixture.empty()) return write_subset(parts_->store, training, options, config.model, blobs, observer);
  // A whole cycle is over once the source that lasts longest has been read once.
  const double all_weights =
      std::transform_reduce(mixture.begin(), mixture.end(), 0.0, std::plus(), std::mem_fn(&WeightedSubset::weight));
  const std::vector<int64_t> source_rows = weighted_source_rows();
  double cycle = 0;
  for (size_t i = 0; i < mixture.size(); ++i)
    cycle = std::max(cycle, static_cast<double>(source_rows[i]) * all_weights / mixture[i].weight);
  const int64_t rows = std::max(training_rows(), std::min(1 + (config.token_budget / config.model.context),
                                                          max_passes * static_cast<int64_t>(std::ceil(cycle))));
  options.passes = max_passes;
  options.rows_per_shard = std::max(config.rows_per_shard, (rows / max_shards) + 1);
  return write_mixture(parts_->store, mixture, rows, options, config.model, blobs, observer);
}

Clustering TokenizedCorpus::write_clusters(const ClusterConfig& clusters, const ShardConfig& config,
                                           const BlobFolder& blobs, const ProgressObserver& clustering_observer,
                                           const ProgressObserver& writing_observer) const {
  if (const int64_t most = training_tokens() / (min_cluster_rows * parts_->context); clusters.count > most) {
    fail("There is too little data for {} experts: {} tokens, and each needs {}. Add data{}.", clusters.count,
         with_commas(training_tokens()), with_commas(min_cluster_rows * parts_->context),
         most >= 2 ? formatted(", or add --set experts.count={}", most) : "");
  }
  const TokenStore& store = parts_->store;
  const clustering::Clustered clustered = clustering::cluster_subset(store, parts_->subsets.training, parts_->tokenizer,
                                                                     clusters, config, clustering_observer);
  Clustering written{blobs.add(encode_router(clustered.router)).hash};
  for (const auto& [training, check, words] : clustered.clusters) {
    writing_observer.progress(static_cast<double>(written.clusters.size()) / static_cast<double>(clusters.count));
    const ShardingOptions options =
        sharding_options(training, conversation_rows(training, parts_->context), config, clusters.count);
    written.clusters.push_back(
        {write_subset(store, training, options, config.model, blobs, {.stop = writing_observer.stop}),
         write_subset(store, check, {}, config.model, blobs, {.stop = writing_observer.stop}), words});
  }
  writing_observer.progress(1);
  return written;
}

Rows TokenizedCorpus::write_held_out(const ModelShape& model, const BlobFolder& blobs,
                                     const ProgressObserver& observer) const {
  return write_subset(parts_->store, parts_->subsets.held_out, {.for_evaluation = true}, model, blobs, observer);
}

std::map<size_t, Rows> TokenizedCorpus::write_held_out_by_path(const ModelShape& model, const BlobFolder& blobs,
                                                               const ProgressObserver& observer) const {
  std::map<size_t, Rows> written;
  for (const auto& [path, subsets] : parts_->subsets.by_path) {
    Rows rows = write_subset(parts_->store, subsets.held_out, {.for_evaluation = true}, model, blobs, observer);
    if (!rows.empty()) written[path] = std::move(rows);
  }
  return written;
}

}  // namespace lullwork
