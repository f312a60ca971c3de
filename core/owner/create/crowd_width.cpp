#include "core/owner/create/crowd_width.h"

#include <bit>
#include <cmath>

#include "core/methods/common/unit_time.h"

namespace lullwork {
namespace {

// Rounds are never sized for fewer devices than this, if so many are expected, since they may be slow.
constexpr int64_t narrow_width = 4;
// Nobody has shown that averaging gains from more devices than this.
constexpr int64_t max_width = 128;

// The same widths are tried for every crowd, so a larger crowd has all the choices of a smaller one.
int64_t next_width(int64_t width) {
  return width + std::max<int64_t>(1, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(width))) / 8);
}

// Eight times as many devices need about twice the tokens to reach the same loss.
double tokens_for_same_quality(int64_t width) {
  return std::cbrt(static_cast<double>(std::max(width, narrow_width)) / narrow_width);
}

double seconds_to_same_quality(const ProjectSettings& settings, const PlanFacts& facts) {
  return estimate_duration(settings, facts).crowd_seconds * tokens_for_same_quality(settings.width());
}

int64_t steps_of(const ProjectSettings& settings) {
  return settings.method->schedule(settings).tokens() / (settings.recipe.rows_per_step * settings.model.context);
}

}  // namespace

CrowdWidth choose_width(int64_t volunteers, int64_t needed_steps, const PlanFacts& facts,
                        const std::function<ProjectSettings(int64_t devices)>& sized_for) {
  CrowdWidth best;
  double best_seconds = HUGE_VAL;
  const auto consider = [&](const ProjectSettings& settings) {
    const double seconds = seconds_to_same_quality(settings, facts);
    if (seconds >= best_seconds) return;
    best_seconds = seconds;
    best = {settings.width(), settings.recipe.min_unit_seconds};
  };

  ProjectSettings narrow = sized_for(std::min(volunteers, narrow_width));
  consider(narrow);
  const double round_seconds = round_seconds_alone(narrow, facts);
  for (int64_t devices = narrow.width() - 1;
       devices > 0 && round_seconds <= max_unit_seconds * static_cast<double>(devices); --devices) {
    narrow.recipe.min_unit_seconds = round_seconds / static_cast<double>(devices);
    consider(narrow);
  }

  const int64_t fewest_steps = std::min(needed_steps, steps_of(narrow));
  for (int64_t width = narrow_width + 1; width <= std::min(volunteers, max_width); width = next_width(width)) {
    try {
      if (const ProjectSettings wide = sized_for(width); steps_of(wide) >= fewest_steps) consider(wide);
    } catch (const Error&) {
      // The owner's own settings, such as the disk quota, rule this width out.
      continue;
    }
  }
  return best;
}

bool would_gain_from_more_devices(const ProjectSettings& settings, const PlanFacts& facts) {
  if (settings.width() >= max_width) return false;
  ProjectSettings wider = settings;
  wider.devices = wider.volunteers = next_width(settings.width());
  return seconds_to_same_quality(wider, facts) < seconds_to_same_quality(settings, facts);
}

}  // namespace lullwork
