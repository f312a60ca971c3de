#include "core/corpus/preparing/trained_rows.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork::preparing {
namespace {

constexpr uint64_t hash_base = 0x9E3779B97F4A7C15;
// A shorter row can recur in another text by chance, so only a long run of such rows shows that a text was trained on.
constexpr int64_t unique_row_tokens = 64;
constexpr int64_t unique_run_tokens = 512;

int64_t rows_needed_for_match(int64_t row_length) {
  return row_length >= unique_row_tokens ? 1 : unique_run_tokens / row_length;
}

// Gives the polynomial hash of any range of the tokens in constant time.
class RangeHashes {
 public:
  explicit RangeHashes(std::span<const Token> tokens) : prefixes_(tokens.size() + 1), powers_(tokens.size() + 1, 1) {
    for (size_t i = 0; i < tokens.size(); ++i) {
      prefixes_[i + 1] = (prefixes_[i] * hash_base) + tokens[i].id + 1;
      powers_[i + 1] = powers_[i] * hash_base;
    }
  }

  // The hash is never zero, because a DigestSet cannot hold zero.
  uint64_t of(int64_t first, int64_t count) const {
    return std::max<uint64_t>(1, Random(prefixes_[first + count] - (prefixes_[first] * powers_[count])).next());
  }

 private:
  std::vector<uint64_t> prefixes_;
  std::vector<uint64_t> powers_;
};

// Returns the text of each id. All special tokens get the same text, because a changed chat template has one in the
// place of another. So do the stop tokens, which some tokenizers do not mark as special.
std::vector<std::string> token_texts_of(const Tokenizer& tokenizer) {
  constexpr const char* special_text = "\xFF";
  const std::vector<TokenizerTables::Entry> entries = tokenizer.tables().entries;
  std::vector<std::string> texts(entries.size());
  for (uint32_t id = 0; id < entries.size(); ++id) {
    texts[id] = entries[id].special ? special_text : tokenizer.decode(std::span(&id, 1));
  }
  for (const uint32_t id : tokenizer.stop_tokens()) texts.at(id) = special_text;
  return texts;
}

// Extends the hash of a text by one token. The result does not depend on where the text was cut into tokens.
uint64_t extend_text_hash(uint64_t hash, const std::vector<std::string>& token_texts, const Token& token) {
  if (token.id >= token_texts.size()) return hash;
  for (const char letter : token_texts[token.id]) hash = Random(hash + static_cast<uint8_t>(letter)).next() | 1;
  return hash;
}

// Follows rows of one length through a text. Each row begins with the last token of the row before it.
class RowFinder {
 public:
  RowFinder(const DigestSet& fragments, const RangeHashes& hashes, int64_t row_length, std::vector<bool>& trained)
      : fragments_(fragments),
        hashes_(hashes),
        row_length_(row_length),
        size_(std::ssize(trained)),
        trained_(trained) {}

  void find_runs_of_rows() {
    std::vector<bool> followed(size_);
    for (int64_t first = 0; first < size_; ++first) {
      if (followed[first]) continue;
      int64_t last = first;
      for (; has(last, row_length_); last += row_length_ - 1) followed[last] = true;
      if (last - first < rows_needed_for_match(row_length_) * (row_length_ - 1)) continue;
      // The last row of a document is short, as is the last before a part that was held out.
      int64_t rest = std::min(row_length_ - 1, size_ - last);
      while (rest > 1 && !has(last, rest)) --rest;
      mark(first, last + rest);
    }
  }

  // A short document fills no row, and may be divided between two.
  void find_whole_document() {
    for (int64_t first_fragment = 1; first_fragment <= std::min(row_length_, size_); ++first_fragment) {
      if (first_fragment > 1 && !has(0, first_fragment)) continue;
      int64_t last = first_fragment - 1;
      while (has(last, row_length_)) last += row_length_ - 1;
      if (last + 1 == size_ || has(last, size_ - last)) return mark(0, size_);
    }
  }

 private:
  bool has(int64_t first, int64_t count) const {
    return first + count <= size_ && fragments_.contains(hashes_.of(first, count));
  }
  void mark(int64_t first, int64_t end) { std::fill(trained_.begin() + first, trained_.begin() + end, true); }

  const DigestSet& fragments_;
  const RangeHashes& hashes_;
  int64_t row_length_;
  int64_t size_;
  std::vector<bool>& trained_;
};

}  // namespace

TrainedRows::TrainedRows(const CorpusSource& source, const std::stop_token& stop) {
  if (source.earlier_tokenizer) {
    earlier_token_texts_ = token_texts_of(*source.earlier_tokenizer);
    token_texts_ = token_texts_of(source.tokenizer);
    earlier_end_token_ = source.earlier_tokenizer->end_token();
    end_token_ = source.tokenizer.end_token();
  }
  for (const Path& file : source.trained_shards) {
    if (stop.stop_requested()) throw Stopped();
    const Shard shard = decode_shard(read_file(file));
    row_lengths_.insert(shard.row_length);
    for (int64_t index = 0; index < shard.rows(); ++index) {
      const std::span<const Token> row = shard.row(index);
      // A fragment ends with its last scored token, which leaves out padding.
      int64_t first = 0;
      int64_t end = 0;
      for (int64_t i = 1; i <= shard.row_length; ++i) {
        if (i == shard.row_length || row[i].starts_document) {
          if (end > first) add_fragment(row.subspan(first, end - first));
          first = i;
        } else if (row[i].scored) {
          end = i + 1;
        }
      }
    }
  }
}

void TrainedRows::add_fragment(std::span<const Token> fragment) {
  fragments_.insert(RangeHashes(fragment).of(0, std::ssize(fragment)));
  if (earlier_token_texts_.empty()) return;
  uint64_t text_hash = 1;
  for (const Token& token : fragment) text_hash = extend_text_hash(text_hash, earlier_token_texts_, token);
  fragments_.insert(text_hash);
  if (!end_token_ || end_token_ == earlier_end_token_ || earlier_end_token_ != fragment.back().id) return;
  // Texts are compared by their ids, so the fragment is also remembered with the current end token.
  std::vector<Token> translated(fragment.begin(), fragment.end());
  translated.at(fragment.size() - 1).id = *end_token_;
  fragments_.insert(RangeHashes(translated).of(0, std::ssize(translated)));
}

int64_t TrainedRows::lookback_tokens() const {
  int64_t tokens = 0;
  for (const int64_t length : row_lengths_) tokens = std::max(tokens, (rows_needed_for_match(length) + 1) * length);
  return tokens;
}

bool TrainedRows::has_conversation(std::span<const Token> tokens) const {
  const RangeHashes hashes(tokens);
  const int64_t all_scored = std::ranges::count(tokens, true, &Token::scored);
  int64_t scored = 0;
  uint64_t text_hash = 1;
  for (int64_t count = 1; count <= std::ssize(tokens); ++count) {
    text_hash = extend_text_hash(text_hash, token_texts_, tokens[count - 1]);
    if (!tokens[count - 1].scored) continue;
    // The earlier project may have shortened the conversation, so prefixes are compared too. A prefix must have over
    // half of the scored tokens or fill a row, because many conversations share a greeting.
    ++scored;
    const bool is_long_enough = 2 * scored > all_scored || row_lengths_.contains(count);
    if (is_long_enough && (fragments_.contains(hashes.of(0, count)) || fragments_.contains(text_hash))) return true;
  }
  return false;
}

std::vector<bool> TrainedRows::trained_tokens(std::span<const Token> text) const {
  std::vector<bool> trained(text.size());
  if (text.size() < 2) return trained;
  const RangeHashes hashes(text);
  for (const int64_t row_length : row_lengths_) {
    RowFinder finder(fragments_, hashes, row_length, trained);
    finder.find_runs_of_rows();
    if (text[0].starts_document) finder.find_whole_document();
  }
  return trained;
}

}  // namespace lullwork::preparing
