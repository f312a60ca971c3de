#include "core/corpus/preparing/trained_rows.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork::preparing {
namespace {

constexpr uint64_t hash_base = 0x9E3779B97F4A7C15;
// A shorter row can recur in another text by chance, so only a long run of such rows shows that a text was trained on.
constexpr int64_t telling_row_tokens = 64;
constexpr int64_t telling_run_tokens = 512;

int64_t telling_rows(int64_t row_length) {
  return row_length >= telling_row_tokens ? 1 : telling_run_tokens / row_length;
}

// Gives the hash of any stretch of the tokens in constant time.
class StretchHashes {
 public:
  explicit StretchHashes(std::span<const Token> tokens) : prefixes_(tokens.size() + 1), powers_(tokens.size() + 1, 1) {
    for (size_t i = 0; i < tokens.size(); ++i) {
      prefixes_[i + 1] = (prefixes_[i] * hash_base) + tokens[i].id + 1;
      powers_[i + 1] = powers_[i] * hash_base;
    }
  }

  // Never zero, which a DigestSet cannot hold.
  uint64_t of(int64_t first, int64_t count) const {
    return std::max<uint64_t>(1, Random(prefixes_[first + count] - (prefixes_[first] * powers_[count])).next());
  }

 private:
  std::vector<uint64_t> prefixes_;
  std::vector<uint64_t> powers_;
};

// All special tokens are spelt alike, since a changed chat template has one in the place of another.
std::vector<std::string> spellings_of(const Tokenizer& tokenizer) {
  std::vector<std::string> spellings;
  for (const TokenizerTables::Entry& entry : tokenizer.tables().entries)
    spellings.push_back(entry.special ? "\xFF" : entry.spelling);
  return spellings;
}

// Extends the hash of a text by one token. The result does not depend on where the text was cut into tokens.
uint64_t with_spelling(uint64_t hash, const std::vector<std::string>& spellings, const Token& token) {
  if (token.id >= spellings.size()) return hash;
  for (const char letter : spellings[token.id]) hash = Random(hash + static_cast<uint8_t>(letter)).next() | 1;
  return hash;
}

// Follows rows of one length through a text. Each row begins with the last token of the row before it.
class RowFinder {
 public:
  RowFinder(const DigestSet& fragments, const StretchHashes& hashes, int64_t row_length, std::vector<bool>& trained)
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
      if (last - first < telling_rows(row_length_) * (row_length_ - 1)) continue;
      // The last row of a document is short, as is the last before a part that was held out.
      int64_t rest = std::min(row_length_ - 1, size_ - last);
      while (rest > 1 && !has(last, rest)) --rest;
      mark(first, last + rest);
    }
  }

  // A short document fills no row, and may be divided between two.
  void find_whole_document() {
    for (int64_t opening = 1; opening <= std::min(row_length_, size_); ++opening) {
      if (opening > 1 && !has(0, opening)) continue;
      int64_t last = opening - 1;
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
  const StretchHashes& hashes_;
  int64_t row_length_;
  int64_t size_;
  std::vector<bool>& trained_;
};

}  // namespace

TrainedRows::TrainedRows(const CorpusSource& source, const std::stop_token& stop) {
  if (source.earlier_tokenizer) {
    earlier_spellings_ = spellings_of(*source.earlier_tokenizer);
    spellings_ = spellings_of(source.tokenizer);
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
  fragments_.insert(StretchHashes(fragment).of(0, std::ssize(fragment)));
  if (earlier_spellings_.empty()) return;
  uint64_t spelling = 1;
  for (const Token& token : fragment) spelling = with_spelling(spelling, earlier_spellings_, token);
  fragments_.insert(spelling);
}

int64_t TrainedRows::lead_in() const {
  int64_t tokens = 0;
  for (const int64_t length : row_lengths_) tokens = std::max(tokens, (telling_rows(length) + 1) * length);
  return tokens;
}

bool TrainedRows::has_conversation(std::span<const Token> tokens) const {
  const StretchHashes hashes(tokens);
  const int64_t all_scored = std::ranges::count(tokens, true, &Token::scored);
  int64_t scored = 0;
  uint64_t spelling = 1;
  for (int64_t count = 1; count <= std::ssize(tokens); ++count) {
    spelling = with_spelling(spelling, spellings_, tokens[count - 1]);
    if (!tokens[count - 1].scored) continue;
    // The earlier project may have cut the conversation short. A greeting that many share is not enough.
    ++scored;
    const bool telling = 2 * scored > all_scored || row_lengths_.contains(count);
    if (telling && (fragments_.contains(hashes.of(0, count)) || fragments_.contains(spelling))) return true;
  }
  return false;
}

std::vector<bool> TrainedRows::trained_tokens(std::span<const Token> text) const {
  std::vector<bool> trained(text.size());
  if (text.size() < 2) return trained;
  const StretchHashes hashes(text);
  for (const int64_t row_length : row_lengths_) {
    RowFinder finder(fragments_, hashes, row_length, trained);
    finder.find_runs_of_rows();
    if (text[0].starts_document) finder.find_whole_document();
  }
  return trained;
}

}  // namespace lullwork::preparing
