#include "core/tokenizer/jinja/budget.h"

#include <utility>

namespace lullwork::jinja {
namespace {

int64_t& units_left() {
  thread_local int64_t units = INT64_MAX;
  return units;
}

}  // namespace

Budget::Budget(int64_t units) : outer_units_(std::exchange(units_left(), units)) {}

Budget::~Budget() { units_left() = outer_units_; }

void spend(size_t units) {
  units_left() -= static_cast<int64_t>(units);
  if (units_left() < 0) fail<TemplateError>("It takes too long to render.");
}

}  // namespace lullwork::jinja
