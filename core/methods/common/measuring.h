// How a method has a model measured, and reads the answer.
#pragma once

#include "core/methods/method.h"

namespace lullwork {

// On the first of the rows.
EvaluateJob evaluation_of(ModelRef model, const Rows& rows, int64_t most_rows = INT64_MAX);

double loss_in(const OwnerJobDone& done);

// A job that aggregates a round comes back without blobs if its result is not finite. The method then gives this
// reason.
constexpr const char* update_not_finite = "The round's update is not finite.";

// A job's tag as a word and the numbers after it, with spaces between.
struct Tag {
  std::string word;
  std::vector<int64_t> numbers;

  static Tag from(const std::string& text);
  std::string text() const;
};

}  // namespace lullwork
