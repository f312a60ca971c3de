// A corpus as one long run of tokens in a scratch file, so that its size does not depend on memory.
#pragma once

#include <fstream>

#include "core/base/files.h"
#include "core/tensors/shard.h"

namespace lullwork {

class TokenSpool {
 public:
  explicit TokenSpool(const Path& scratch_parent);

  // Each byte is a token whose id is the byte's value.
  void add_document(std::string_view text);

  int64_t size() const { return size_; }
  // A document's first token is not scored, since nothing before it predicts it.
  std::vector<Token> read(int64_t first, int64_t count);

 private:
  void require_healthy() const;

  ScratchFolder folder_;
  std::fstream file_;
  std::vector<int64_t> document_starts_;
  int64_t size_ = 0;
};

}  // namespace lullwork
