// Writes small corpora for tests, and reads shards back.
#pragma once

#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/random.h"
#include "core/corpus/tokenized_corpus.h"
#include "tests/support/text/made_up_text.h"

namespace lullwork {

using TokenRow = std::vector<Token>;

inline std::string text_line(const std::string& text) { return to_text({{"text", text}}) + "\n"; }

inline std::string chat_line(const std::string& question, const std::string& answer) {
  return formatted(R"({{"messages":[{{"role":"user","content":{}}},{{"role":"assistant","content":{}}}]}})",
                   to_text(Json(question)), to_text(Json(answer))) +
         "\n";
}

// Draws from `kinds` consecutive letters that begin with `first`. With the defaults, no run of 16 recurs by chance.
inline std::string random_letters(size_t count, uint64_t seed, char first = 'a', uint64_t kinds = 26) {
  Random random(seed);
  std::string text(count, first);
  for (char& letter : text) letter = static_cast<char>(first + random.below(kinds));
  return text;
}

// Text N begins with "<N>".
inline std::string numbered_text(int number, size_t bytes) {
  return formatted("<{}>{}.", number, made_up_text(bytes, number));
}

inline std::string numbered_texts(int first, int end, size_t bytes) {
  std::string lines;
  for (int number = first; number < end; ++number) lines += text_line(numbered_text(number, bytes));
  return lines;
}

// Provides a scratch folder for an owner's files, the token store and the shards.
class CorpusFixture {
 public:
  Path path(const std::string& name) const { return scratch_.path() / name; }
  const BlobFolder& blobs() const { return blobs_; }

  Path file(const std::string& name, std::string_view bytes) const {
    make_folder(path(name).parent_path());
    write_file(path(name), bytes);
    return path(name);
  }

  TokenizedCorpus tokenize(const CorpusSource& source,
                           TokenizedCorpus::Split split = TokenizedCorpus::Split::some_held_out) const {
    return {source, split, unused_name(scratch_.path(), "work-")};
  }

  std::vector<TokenRow> rows_of(const Rows& shards) const {
    std::vector<TokenRow> rows;
    for (const RowRange& range : shards) {
      const Shard shard = decode_shard(read_file(blobs_.path_of(range.shard)));
      for (int64_t row = 0; row < range.count; ++row) rows.emplace_back(shard.row(row).begin(), shard.row(row).end());
    }
    return rows;
  }

 private:
  ScratchFolder scratch_;
  BlobFolder blobs_{scratch_.path() / "blobs"};
};

// Besides `texts` texts, the file has two conversations, of which one is too long, a broken line and three duplicates.
inline CorpusSource untidy_source(const CorpusFixture& fixture, int texts) {
  std::string lines = chat_line("Why?", "Because.") + chat_line(std::string(300, 'x'), "No.") + "{broken\n";
  lines += numbered_texts(0, texts, 2000) + numbered_texts(0, 3, 2000);
  return {.data = {fixture.file("data.jsonl", lines)}, .context = 256};
}

}  // namespace lullwork
