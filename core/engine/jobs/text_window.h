// Tracks how much of the end of a growing text a model's key-value cache holds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace lullwork {

class TextWindow {
 public:
  struct View {
    std::span<const uint32_t> ids;
    // If true, the cache must be filled anew. Otherwise it already holds all the ids but the last.
    bool starts_over = false;
  };

  explicit TextWindow(int64_t context) : context_(context) {}

  // Call this with the prompt, and then with the whole text after each new token.
  View advance(std::span<const uint32_t> text) {
    const bool starts_over = held_ == 0 || held_ == context_;
    // The model was never trained on positions beyond its context. Starting over with half a window costs only one
    // extra pass in many tokens.
    held_ = held_ == 0 ? std::min(std::ssize(text), context_) : (starts_over ? context_ / 2 : held_ + 1);
    return {text.last(held_), starts_over};
  }

 private:
  int64_t context_;
  int64_t held_ = 0;
};

}  // namespace lullwork
