// Stores the tokens of a corpus in a work folder, with checkpoints from which an interrupted run resumes.
#pragma once

#include <array>
#include <fstream>
#include <functional>
#include <optional>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/tensors/files/shard.h"

namespace lullwork::preparing {

enum class ChunkOutcome : uint8_t { kept, shortened, empty, no_answer, prompt_too_long, answer_too_long, unsuitable };

// Describes the result of tokenizing a chunk. The struct's bytes are written to disk as they are.
struct ChunkInfo {
  uint64_t digest = 0;
  // This is the length before a conversation is shortened or dropped.
  uint32_t whole_tokens = 0;
  uint32_t tokens = 0;
  uint32_t scored_tokens = 0;
  ChunkOutcome outcome = ChunkOutcome::kept;
  bool conversation = false;
  bool continues = false;
  bool held_out = false;

  bool is_kept() const { return outcome == ChunkOutcome::kept || outcome == ChunkOutcome::shortened; }
};

// Names consecutive tokens, either in the stored text or in the stored conversations.
struct TokenRange {
  int64_t first = 0;
  int64_t count = 0;
};

// Returns the fewest bytes that hold a token's id and its two flags.
int stored_token_bytes(int64_t vocabulary);
void append_stored(std::string& bytes, std::span<const Token> tokens, int token_bytes);

class TokenStore {
 public:
  // An earlier run's work is kept only if it had the same `key`, which must cover everything that decides a chunk's
  // tokens.
  TokenStore(const Path& folder, const std::string& key, int token_bytes);

  // Returns the earlier run's result for its next chunk, if that was this chunk. Otherwise the rest of that run's work
  // is discarded.
  std::optional<ChunkInfo> recall(uint64_t digest, bool continues, bool held_out);
  void add(const ChunkInfo& info, std::string_view stored_tokens);
  // Makes a checkpoint, if anything was added.
  void save();
  void save_if_due();
  // After this, the store holds just the chunks that were recalled or added, and can be read.
  void finish();

  void for_each_chunk(const std::function<void(const ChunkInfo&)>& visit) const;

 private:
  friend class TokenReader;

  static constexpr size_t info_file = 0;
  static constexpr size_t text_file = 1;
  static constexpr size_t conversation_file = 2;

  struct File {
    Path path;
    int64_t bytes = 0;
    int64_t saved_bytes = 0;
    std::ofstream out;
  };

  void load_checkpoint();
  void write_checkpoint();
  void begin_writing();
  int64_t advance(const ChunkInfo& info);
  File& file_for(const ChunkInfo& info) { return files_[info.conversation ? conversation_file : text_file]; }

  Path folder_;
  std::string key_;
  int token_bytes_;
  FolderLock lock_;
  // The files are indexed by the three constants above.
  std::array<File, 3> files_;
  std::ifstream earlier_chunks_;
  bool writing_ = false;
  int64_t unsaved_bytes_ = 0;
  Stopwatch since_saved_;
};

// Reads tokens from a finished store. Each thread needs its own reader.
class TokenReader {
 public:
  TokenReader(const TokenStore& store, bool conversations);

  void append_to(std::vector<Token>& tokens, const TokenRange& range);

 private:
  Path path_;
  int token_bytes_;
  std::ifstream file_;
  std::string bytes_;
};

}  // namespace lullwork::preparing
