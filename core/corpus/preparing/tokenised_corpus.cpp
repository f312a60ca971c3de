// Stores a corpus as tokens, refuses one that is too small, and plans its shards.
#include <algorithm>

#include "core/base/error.h"
#include "core/corpus/clustering/cluster_portion.h"
#include "core/corpus/preparing/shard_writing.h"
#include "core/corpus/preparing/tokenising.h"

namespace lullwork {
namespace {

using namespace preparing;

// With less, there is nothing to learn but the text by heart.
constexpr int64_t min_text_rows = 64;
// A pretrained model picks up a name or a manner from far less.
constexpr int64_t min_conversations = 16;
constexpr int64_t min_conversation_tokens = 1000;
// Beyond this many differently cut passes, the rows repeat as they are.
constexpr int64_t max_passes = 4;
constexpr int64_t wanted_shards = 4096;
constexpr int64_t min_cluster_rows = 16;

// Raise it whenever the same records come to be stored as other tokens.
constexpr int behaviour_version = 2;

struct Tokenised {
  CorpusReport report;
  std::vector<SplitSource> sources;
};

Tokenised tokenise_into(TokenStore& store, const CorpusSource& source, const CorpusFiles& files,
                        const CorpusWatch& watch) {
  Tokenising tokenising(source, files, watch, {.store = &store});
  try {
    tokenising.read_all();
  } catch (const Stopped&) {
    tokenising.catch_up();
    store.save();
    throw;
  }
  const Tally& tally = tokenising.catch_up();
  store.finish();
  Tokenised tokenised{tally.report()};
  // A test split may have been published without its answers, and the train split then has to give its share.
  const bool has_test_split = tokenised.report.test_split.file_count > 0;
  for (size_t file = 0; file < files.all.size(); ++file) {
    const bool is_split = has_test_split && files.all[file].split != DataSplit::none;
    tokenised.sources.push_back({tally.pieces_of(file), !files.owner_chose && !is_split});
  }
  return tokenised;
}

std::string note_on_drops(const CorpusReport& report) {
  if (report.drops.empty()) return "";
  const DropCount& most = report.drops.front();
  const bool names_context = report.kept > 0 && report.too_long > 0;
  return formatted(
      " Records dropped: {}, such as in {}: {}.{}", with_commas(report.dropped), most.file.string(), most.reason,
      names_context ? formatted(" Every conversation fits a context of {}.", with_commas(report.fitting_context)) : "");
}

void require_some(const CorpusReport& report, const CorpusFiles& files, int64_t context) {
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

void require_enough(const Portions& portions, const CorpusReport& report, int64_t context) {
  const Portion& training = portions.training;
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
  if (portions.held_out.conversations.empty() && portions.held_out.text_tokens < context) {
    if (portions.trained_before > 0) {
      fail(
          "The model has been trained on this data before, so too little of it can be held out to measure the model "
          "fairly. Add new data, or name data that the model has not seen with --holdout.");
    }
    fail("There is too little held-out text: {} tokens, and this model needs at least {}.{}",
         with_commas(portions.held_out.text_tokens), with_commas(context), note_on_drops(report));
  }
}

// For one of so many portions, which share the plan.
RowCut cut_for(const Portion& portion, int64_t conversation_rows, const ShardPlan& plan, int64_t portions) {
  // Padding uses up the budget as any token does.
  const int64_t pass_tokens = std::max<int64_t>(portion.text_tokens + (conversation_rows * plan.model.context), 1);
  const int64_t passes = std::clamp<int64_t>(((plan.wanted_tokens - 1) / portions / pass_tokens) + 1, 1, max_passes);
  const int64_t all_rows = portions * passes * pass_tokens / plan.model.context;
  return {passes, std::max(plan.rows_per_shard, (all_rows / wanted_shards) + 1), plan.seed};
}

// How often each id is a scored target.
std::vector<int64_t> count_targets(const TokenStore& store, const Portion& portion, int64_t vocabulary) {
  constexpr int64_t tokens_at_once = 1 << 16;
  std::vector<int64_t> counts(vocabulary);
  std::vector<Token> tokens;
  for (const bool conversations : {false, true}) {
    TokenReader reader(store, conversations);
    for (const Extent& extent : conversations ? portion.conversations : portion.text) {
      // An extent opens with a document or with the text's first row, and neither's first token is a target.
      for (int64_t done = 1; done < extent.count; done += tokens_at_once) {
        tokens.clear();
        reader.append_to(tokens, {extent.first + done, std::min(tokens_at_once, extent.count - done)});
        for (const Token& token : tokens) counts.at(token.id) += token.scored ? 1 : 0;
      }
    }
  }
  return counts;
}

}  // namespace

struct TokenisedCorpus::Parts {
  Parts(const CorpusSource& source, const Path& folder)
      : tokenizer(source.tokenizer),
        context(source.context),
        store(
            folder,
            formatted("{} {} {} {}", behaviour_version, context, tokenizer.fingerprint(), source.reading.fingerprint()),
            stored_token_bytes(tokenizer.size())) {}

  Tokenizer tokenizer;
  int64_t context;
  TokenStore store;
  CorpusReport report;
  Portions portions;
  int64_t conversation_rows = 0;
};

TokenisedCorpus::TokenisedCorpus(const CorpusSource& source, Split split, const Path& folder,
                                 const CorpusWatch& watch) {
  const CorpusFiles files =
      split == Split::all_held_out ? held_out_files_of(source.data, source.reading) : files_of(source);
  parts_ = std::make_unique<Parts>(source, folder);
  const Tokenised tokenised = tokenise_into(parts_->store, source, files, watch);
  parts_->report = tokenised.report;
  require_some(parts_->report, files, source.context);
  parts_->portions = split_corpus(parts_->store, tokenised.sources, TrainedRows(source, watch.stop));
  if (split == Split::some_held_out) {
    require_enough(parts_->portions, parts_->report, source.context);
  } else if (parts_->report.scored_tokens == 0) {
    fail("The text has no token to predict: a document needs at least two.");
  }
  if (source.context > 0) parts_->conversation_rows = conversation_rows(parts_->portions.training, source.context);
}

TokenisedCorpus::~TokenisedCorpus() = default;

const CorpusReport& TokenisedCorpus::report() const { return parts_->report; }

int64_t TokenisedCorpus::training_tokens() const { return parts_->portions.training.tokens(); }

int64_t TokenisedCorpus::held_out_tokens() const { return parts_->portions.held_out.tokens(); }

int64_t TokenisedCorpus::tokens_trained_before() const { return parts_->portions.trained_before; }

int64_t TokenisedCorpus::training_rows() const {
  if (parts_->context == 0) fail("Rows cannot be counted without a context.");
  return text_rows(parts_->portions.training, parts_->context) + parts_->conversation_rows;
}

double TokenisedCorpus::bytes_per_token() const {
  const Tokenizer& tokenizer = parts_->tokenizer;
  const std::vector<int64_t> counts = count_targets(parts_->store, parts_->portions.held_out, tokenizer.size());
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

Rows TokenisedCorpus::write_training(const ShardPlan& plan, const BlobFolder& blobs, const CorpusWatch& watch) const {
  const Portion& training = parts_->portions.training;
  const RowCut cut = cut_for(training, parts_->conversation_rows, plan, 1);
  return write_portion(parts_->store, training, cut, plan.model, blobs, watch);
}

Clustering TokenisedCorpus::write_clusters(const ClusterPlan& clusters, const ShardPlan& plan, const BlobFolder& blobs,
                                           const CorpusWatch& clustering, const CorpusWatch& writing) const {
  if (const int64_t most = training_tokens() / (min_cluster_rows * parts_->context); clusters.count > most) {
    fail("There is too little data for {} experts: {} tokens, and each needs {}. Add data{}.", clusters.count,
         with_commas(training_tokens()), with_commas(min_cluster_rows * parts_->context),
         most >= 2 ? formatted(", or add --set experts.count={}", most) : "");
  }
  const TokenStore& store = parts_->store;
  const clustering::Clustered sorted =
      clustering::cluster_portion(store, parts_->portions.training, parts_->tokenizer, clusters, plan, clustering);
  Clustering written{blobs.add(encode_router(sorted.router)).hash};
  for (const auto& [training, check, words] : sorted.clusters) {
    writing.progress(static_cast<double>(written.clusters.size()) / static_cast<double>(clusters.count));
    const RowCut cut = cut_for(training, conversation_rows(training, parts_->context), plan, clusters.count);
    written.clusters.push_back({write_portion(store, training, cut, plan.model, blobs, {.stop = writing.stop}),
                                write_portion(store, check, {}, plan.model, blobs, {.stop = writing.stop}), words});
  }
  writing.progress(1);
  return written;
}

Rows TokenisedCorpus::write_held_out(const ModelShape& model, const BlobFolder& blobs, const CorpusWatch& watch) const {
  return write_portion(parts_->store, parts_->portions.held_out, {.for_measuring = true}, model, blobs, watch);
}

}  // namespace lullwork
