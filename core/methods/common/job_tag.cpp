#include "core/methods/common/job_tag.h"

#include <sstream>

#include "core/base/text/text.h"

namespace lullwork {

JobTag JobTag::parse(const std::string& text) {
  std::istringstream parts(text);
  JobTag tag;
  parts >> tag.word;
  for (int64_t number = 0; parts >> number;) tag.numbers.push_back(number);
  return tag;
}

std::string JobTag::text() const {
  std::string all = word;
  for (const int64_t number : numbers) all += formatted(" {}", number);
  return all;
}

}  // namespace lullwork
