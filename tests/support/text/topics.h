// These helpers generate text on topics that share no word, for tests of code that must tell topics apart.
#pragma once

#include <array>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/random.h"

namespace lullwork {

constexpr std::array<std::array<const char*, 6>, 3> topic_words = {
    {{"river", "otter", "willow", "reed", "heron", "trout"},
     {"montaña", "cumbre", "águila", "peñasco", "nieve", "cabra"},
     {"piston", "gasket", "clutch", "spark", "flywheel", "hub"}}};

inline std::string topic_text(size_t topic, size_t bytes, Random& random) {
  std::string text;
  while (text.size() < bytes) text.append(topic_words.at(topic).at(random.below(6))).append(" ");
  return text;
}

// Returns JSON lines whose records take the first `topics` topics in turn.
inline std::string topic_records(size_t topics, size_t count, size_t bytes, uint64_t seed = 0) {
  Random random(seed);
  std::string lines;
  for (size_t i = 0; i < count; ++i) lines += to_text({{"text", topic_text(i % topics, bytes, random)}}) + "\n";
  return lines;
}

}  // namespace lullwork
