#include "core/tokenizer/bpe_learner.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <queue>
#include <utility>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/tokenizer/characters.h"
#include "core/tokenizer/chat/built_in_templates.h"
#include "core/tokenizer/tokenizer_json.h"

namespace lullwork {
namespace {

constexpr size_t max_words = 1'000'000;
// Longer words are counted in pieces.
constexpr size_t max_word_bytes = 48;
constexpr std::array<const char*, 3> learnt_special_tokens = {"<|endoftext|>", "<|im_start|>", "<|im_end|>"};
constexpr int64_t fixed_tokens = 256 + std::ssize(learnt_special_tokens);
// This bounds the memory for learning, which is some tens of bytes for each byte of the distinct words.
constexpr size_t max_learning_bytes = 6'000'000;

using WordCounts = std::unordered_map<std::string, int64_t>;
// A pair of ids is packed as `left << 32 | right`.
using TokenPair = uint64_t;

TokenPair pair_of(uint32_t left, uint32_t right) { return TokenPair{left} << 32 | right; }

// Keeps the count of every pair of adjacent tokens up to date as pairs are merged.
class PairCounter {
 public:
  explicit PairCounter(const WordCounts& counts) {
    std::vector<const WordCounts::value_type*> by_frequency;
    by_frequency.reserve(counts.size());
    for (const auto& word : counts) by_frequency.push_back(&word);
    std::ranges::sort(by_frequency, [](const auto* one, const auto* other) {
      return std::tie(other->second, one->first) < std::tie(one->second, other->first);
    });
    size_t bytes = 0;
    for (const auto* word : by_frequency) {
      bytes += word->first.size();
      if (bytes > max_learning_bytes) break;
      add_word(word->first, word->second);
    }
    queue_new_pairs();
  }

  // Merges the most frequent pair, if any occurs at least twice. In a tie, the pair with the lowest ids wins.
  std::optional<Merge> merge_best(uint32_t joined) {
    while (!queue_.empty()) {
      const auto [queued_count, inverse] = queue_.top();
      queue_.pop();
      const TokenPair pair = ~inverse;
      PairStats& stats = pairs_.at(pair);
      if (stats.count != queued_count) {
        enqueue(pair);
        continue;
      }
      const Merge merge{static_cast<uint32_t>(pair >> 32), static_cast<uint32_t>(pair), joined};
      for (const uint32_t word : std::exchange(stats.words, {})) apply(merge, word);
      queue_new_pairs();
      return merge;
    }
    return std::nullopt;
  }

 private:
  struct Word {
    std::vector<uint32_t> symbols;
    int64_t count = 0;
  };
  struct PairStats {
    int64_t count = 0;
    // These are the indices of the words that contain the pair, or once did.
    std::vector<uint32_t> words;
  };

  void add_word(std::string_view bytes, int64_t count) {
    const auto index = static_cast<uint32_t>(words_.size());
    std::vector<uint32_t>& symbols = words_.emplace_back(Word{{}, count}).symbols;
    symbols.reserve(bytes.size());
    for (const char byte : bytes) symbols.push_back(static_cast<uint8_t>(byte));
    for (size_t i = 1; i < symbols.size(); ++i) add_occurrence(pair_of(symbols[i - 1], symbols[i]), index);
  }

  void add_occurrence(TokenPair pair, uint32_t word) {
    PairStats& stats = pairs_[pair];
    if (stats.words.empty()) new_pairs_.push_back(pair);
    if (stats.words.empty() || stats.words.back() != word) stats.words.push_back(word);
    stats.count += words_[word].count;
  }

  void remove_occurrence(TokenPair pair, uint32_t word) { pairs_.at(pair).count -= words_[word].count; }

  void apply(const Merge& merge, uint32_t word) {
    std::vector<uint32_t>& symbols = words_[word].symbols;
    size_t kept = 0;
    for (size_t i = 0; i < symbols.size(); ++i) {
      if (i + 1 == symbols.size() || symbols[i] != merge.left || symbols[i + 1] != merge.right) {
        symbols[kept++] = symbols[i];
        continue;
      }
      if (kept > 0) {
        remove_occurrence(pair_of(symbols[kept - 1], merge.left), word);
        add_occurrence(pair_of(symbols[kept - 1], merge.joined), word);
      }
      if (i + 2 < symbols.size()) {
        remove_occurrence(pair_of(merge.right, symbols[i + 2]), word);
        add_occurrence(pair_of(merge.joined, symbols[i + 2]), word);
      }
      symbols[kept++] = merge.joined;
      ++i;
    }
    symbols.resize(kept);
  }

  // A pair's count can only fall once the pair is queued, so a stale entry is corrected when it reaches the top.
  void enqueue(TokenPair pair) {
    PairStats& stats = pairs_.at(pair);
    if (stats.count >= 2) {
      queue_.emplace(stats.count, ~pair);
    } else {
      stats.words = std::vector<uint32_t>();
    }
  }

  void queue_new_pairs() {
    for (const TokenPair pair : std::exchange(new_pairs_, {})) enqueue(pair);
  }

  std::vector<Word> words_;
  std::unordered_map<TokenPair, PairStats> pairs_;
  std::vector<TokenPair> new_pairs_;
  std::priority_queue<std::pair<int64_t, TokenPair>> queue_;
};

Json learnt_json(const WordCounts& counts, int64_t size, const std::stop_token& stop) {
  Json file = byte_tokenizer_json();
  file["pre_tokenizer"]["use_regex"] = true;
  Json& model = file["model"];
  std::vector<std::string> spellings(256);
  for (size_t byte = 0; byte < 256; ++byte)
    spellings[byte] = spelling_of_bytes(std::string(1, static_cast<char>(byte)));

  PairCounter counter(counts);
  for (int64_t left = size - fixed_tokens; left > 0; --left) {
    if (stop.stop_requested()) throw Stopped();
    const std::optional<Merge> merge = counter.merge_best(static_cast<uint32_t>(spellings.size()));
    if (!merge) break;
    model["merges"].push_back(spellings[merge->left] + " " + spellings[merge->right]);
    spellings.push_back(spellings[merge->left] + spellings[merge->right]);
    model["vocab"][spellings.back()] = merge->joined;
  }
  std::vector<AddedToken> added;
  added.reserve(learnt_special_tokens.size());
  for (const char* text : learnt_special_tokens) {
    added.push_back({.text = text, .id = static_cast<uint32_t>(spellings.size() + added.size()), .special = true});
  }
  file["added_tokens"] = added_tokens_json(added);
  return file;
}

}  // namespace

struct BpeLearner::WordCounter {
  PreTokenizer pre_tokenizer{{{SplitStep::Kind::around_matches, std::string(gpt2_pattern)}}};
  WordCounts counts;

  void count(std::string_view word) {
    ++counts[std::string(word)];
    if (counts.size() <= max_words) return;
    for (int64_t rare = 1; counts.size() > max_words / 2; rare *= 2) {
      std::erase_if(counts, [&](const auto& entry) { return entry.second <= rare; });
    }
  }
};

BpeLearner::BpeLearner() : words_(std::make_unique<WordCounter>()) {}

BpeLearner::~BpeLearner() = default;

void BpeLearner::add(std::string_view text) {
  words_->pre_tokenizer.split(text, [&](std::string_view word, size_t /*end*/) {
    for (size_t i = 0; i + 1 < word.size(); i += max_word_bytes) words_->count(word.substr(i, max_word_bytes));
  });
}

void BpeLearner::save(int64_t size, const Path& folder, const std::stop_token& stop) const {
  if (size < fixed_tokens) fail("A learnt tokenizer needs room for at least {} tokens, not {}.", fixed_tokens, size);
  const Json file = learnt_json(words_->counts, size, stop);
  const Json config = {{"tokenizer_class", "PreTrainedTokenizerFast"},
                       {"model_input_names", {"input_ids", "attention_mask"}},
                       {"clean_up_tokenization_spaces", false},
                       {"eos_token", learnt_special_tokens.front()},
                       {"chat_template", chosen_chat_template("chatml", true).source}};
  make_folder(folder);
  write_file_durably(folder / "tokenizer.json", to_text(file, 2) + "\n");
  write_file_durably(folder / "tokenizer_config.json", to_text(config, 2) + "\n");
}

}  // namespace lullwork
