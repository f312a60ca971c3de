// Bounds the time and the memory of rendering a template, which may come from a stranger.
#pragma once

#include <cstdint>

#include "core/base/error.h"

namespace lullwork::jinja {

// A template is wrong, uses something that is not implemented, or has gone past a limit.
class TemplateError : public Error {
 public:
  using Error::Error;
};

// No expression, block, macro call, list or dictionary may be nested more deeply than this.
constexpr int max_depth = 200;
constexpr size_t max_text_bytes = 64 << 20;

// While a Budget lives, spend() draws on it in the same thread. A unit is about one byte that is written or read.
class Budget {
 public:
  explicit Budget(int64_t units);
  ~Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

 private:
  int64_t outer_units_;
};

// This is the cost of evaluating one node, or of handling one item of a list.
constexpr size_t step_units = 32;

// Throws a TemplateError once the budget is used up.
void spend(size_t units);

// Counts one level of recursion while it lives.
class DepthGuard {
 public:
  explicit DepthGuard(int& depth) : depth_(depth) {
    if (depth_ >= max_depth) fail<TemplateError>("It is nested more than {} levels deep.", max_depth);
    ++depth_;
  }
  ~DepthGuard() { --depth_; }
  DepthGuard(const DepthGuard&) = delete;
  DepthGuard& operator=(const DepthGuard&) = delete;

 private:
  int& depth_;
};

}  // namespace lullwork::jinja
