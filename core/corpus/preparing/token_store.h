// The tokens of a corpus in a work folder, with checkpoints from which an interrupted run goes on.
#pragma once

#include <array>
#include <fstream>
#include <functional>
#include <optional>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/tensors/files/shard.h"

namespace lullwork::preparing {

enum class Fate : uint8_t { kept, shortened, empty, no_answer, prompt_too_long, answer_too_long };

// What tokenising made of a piece. It is stored as it lies in memory.
struct PieceFacts {
  uint64_t digest = 0;
  // Before a conversation is shortened or dropped.
  uint32_t whole_tokens = 0;
  uint32_t tokens = 0;
  uint32_t scored_tokens = 0;
  Fate fate = Fate::kept;
  bool conversation = false;
  bool continues = false;
  bool held_out = false;

  bool is_kept() const { return fate == Fate::kept || fate == Fate::shortened; }
};

// Tokens that follow one another, among the stored text or among the stored conversations.
struct Extent {
  int64_t first = 0;
  int64_t count = 0;
};

// A token takes as few bytes as hold its id and its two flags.
int stored_token_bytes(int64_t vocabulary);
void append_stored(std::string& bytes, std::span<const Token> tokens, int token_bytes);

class TokenStore {
 public:
  // An earlier run's work is kept only if it had the same `key`, which stands for all that decides a piece's tokens.
  TokenStore(const Path& folder, const std::string& key, int token_bytes);

  // What the earlier run made of its next piece, if that was this piece. If not, the rest of its work is discarded.
  std::optional<PieceFacts> recall(uint64_t digest, bool continues, bool held_out);
  void add(const PieceFacts& facts, std::string_view stored_tokens);
  // Makes a checkpoint, if anything was added.
  void save();
  void save_if_due();
  // After this, the store holds just the pieces that were recalled or added, and can be read.
  void finish();

  void each_piece(const std::function<void(const PieceFacts&)>& take) const;

 private:
  friend class TokenReader;

  struct File {
    Path path;
    int64_t bytes = 0;
    int64_t saved_bytes = 0;
    std::ofstream out;
  };

  void load_checkpoint();
  void write_checkpoint();
  void begin_writing();
  int64_t count(const PieceFacts& facts);
  File& file_for(const PieceFacts& facts) { return files_[facts.conversation ? 2 : 1]; }

  Path folder_;
  std::string key_;
  int token_bytes_;
  FolderLock lock_;
  // The pieces' facts, the text, and the conversations.
  std::array<File, 3> files_;
  std::ifstream earlier_pieces_;
  bool writing_ = false;
  int64_t unsaved_bytes_ = 0;
  Stopwatch since_saved_;
};

// Each thread needs its own.
class TokenReader {
 public:
  TokenReader(const TokenStore& store, bool conversations);

  void append_to(std::vector<Token>& tokens, const Extent& extent);

 private:
  Path path_;
  int token_bytes_;
  std::ifstream file_;
  std::string bytes_;
};

}  // namespace lullwork::preparing
