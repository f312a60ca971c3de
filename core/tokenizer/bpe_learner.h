// Learns a byte-level BPE tokenizer from text. The same texts in the same order give the same files.
#pragma once

#include <memory>
#include <stop_token>

#include "core/base/files/files.h"

namespace lullwork {

class BpeLearner {
 public:
  BpeLearner();
  ~BpeLearner();

  // Memory is bounded: beyond a million distinct words, the rarest are discarded.
  void add(std::string_view text);
  // Writes at most `size` tokens: 256 bytes, merges, an end token and the two ChatML tokens.
  void save(int64_t size, const Path& folder, const std::stop_token& stop = {}) const;

 private:
  struct WordCounter;
  std::unique_ptr<WordCounter> words_;
};

}  // namespace lullwork
