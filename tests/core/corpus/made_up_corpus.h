// Writes small corpora for tests, and reads shards back.
#pragma once

#include "core/base/json.h"
#include "core/corpus/prepare.h"
#include "tests/support/test_project.h"

namespace lullwork {

using TokenRow = std::vector<Token>;

inline std::string text_line(const std::string& text) { return to_text({{"text", text}}) + "\n"; }

inline std::string chat_line(const std::string& question, const std::string& answer) {
  return formatted(R"({{"messages":[{{"role":"user","content":{}}},{{"role":"assistant","content":{}}}]}})",
                   to_text(Json(question)), to_text(Json(answer))) +
         "\n";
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

// A folder for an owner's files, the work on them, and the shards.
class Workbench {
 public:
  Path path(const std::string& name) const { return scratch_.path() / name; }
  const BlobFolder& blobs() const { return blobs_; }

  Path file(const std::string& name, std::string_view bytes) const {
    make_folder(path(name).parent_path());
    write_file(path(name), bytes);
    return path(name);
  }

  TokenisedCorpus tokenise(const CorpusSource& source,
                           TokenisedCorpus::Split split = TokenisedCorpus::Split::some_held_out) const {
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

}  // namespace lullwork
