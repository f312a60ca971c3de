#include "core/methods/common/measuring.h"

#include <algorithm>
#include <sstream>

#include "core/base/text/text.h"
#include "core/methods/common/schedule.h"

namespace lullwork {

EvaluateJob evaluation_of(ModelRef model, const Rows& rows, int64_t most_rows) {
  EvaluateJob job{std::move(model)};
  append_rows(job.rows, rows, 0, std::min(most_rows, row_count(rows)));
  return job;
}

double loss_in(const OwnerJobDone& done) {
  return done.scores.contains("loss") ? std::min(done.scores.at("loss"), ruined_loss) : ruined_loss;
}

Tag Tag::from(const std::string& text) {
  std::istringstream parts(text);
  Tag tag;
  parts >> tag.word;
  for (int64_t number = 0; parts >> number;) tag.numbers.push_back(number);
  return tag;
}

std::string Tag::text() const {
  std::string all = word;
  for (const int64_t number : numbers) all += formatted(" {}", number);
  return all;
}

}  // namespace lullwork
