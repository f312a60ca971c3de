#include "core/tensors/files/rollouts.h"

#include <algorithm>
#include <cmath>

#include "core/base/binary.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr std::string_view rollouts_magic = "LWRO";
constexpr uint32_t rollouts_version = 1;
constexpr int64_t rollouts_header_bytes = 24;
constexpr int64_t group_header_bytes = 16;
constexpr int64_t rollout_header_bytes = 12;
constexpr float log_prob_steps = 1024;

uint32_t bytes_per_id(const Rollouts& rollouts) {
  uint32_t all_bits = 0;
  for (const RolloutGroup& group : rollouts.groups) {
    for (const uint32_t id : group.prompt) all_bits |= id;
    for (const Rollout& rollout : group.rollouts) {
      for (const uint32_t id : rollout.ids) all_bits |= id;
    }
  }
  return all_bits <= UINT16_MAX ? 2 : 3;
}

void append_ids(std::string& bytes, const std::vector<uint32_t>& ids, uint32_t id_bytes) {
  append_number(bytes, static_cast<uint32_t>(ids.size()));
  for (const uint32_t& id : ids) bytes.append(reinterpret_cast<const char*>(&id), id_bytes);
}

std::vector<uint32_t> read_ids(BinaryReader& reader, uint32_t id_bytes, int64_t vocabulary) {
  const uint64_t count = reader.number<uint32_t>();
  const std::string_view bytes = reader.take(count * id_bytes);
  std::vector<uint32_t> ids(count);
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(&ids[i], &bytes[i * id_bytes], id_bytes);
    if (ids[i] >= vocabulary) fail("The rollouts hold the id {}, and the vocabulary has {} ids.", ids[i], vocabulary);
  }
  return ids;
}

Rollout read_rollout(BinaryReader& reader, uint32_t id_bytes, int64_t vocabulary) {
  Rollout rollout{.index = reader.number<uint32_t>(), .reward = reader.number<float>()};
  rollout.ids = read_ids(reader, id_bytes, vocabulary);
  if (rollout.ids.empty()) fail("A rollout has no token.");
  if (!std::isfinite(rollout.reward)) fail("A rollout's reward is not finite.");
  rollout.log_probs.resize(rollout.ids.size());
  for (float& log_prob : rollout.log_probs) log_prob = -static_cast<float>(reader.number<uint16_t>()) / log_prob_steps;
  return rollout;
}

}  // namespace

int64_t RolloutGroup::tokens() const {
  int64_t count = 0;
  for (const Rollout& rollout : rollouts) count += std::ssize(prompt) + std::ssize(rollout.ids);
  return count;
}

int64_t max_rollouts_bytes(int64_t groups, int64_t rollouts, int64_t tokens) {
  return rollouts_header_bytes + (groups * group_header_bytes) + (rollouts * rollout_header_bytes) + (5 * tokens);
}

std::string encode_rollouts(const Rollouts& rollouts) {
  const uint32_t id_bytes = bytes_per_id(rollouts);
  std::string bytes(rollouts_magic);
  append_number(bytes, rollouts_version);
  append_number(bytes, rollouts.origin);
  append_number(bytes, id_bytes);
  append_number(bytes, static_cast<uint32_t>(rollouts.groups.size()));
  for (const RolloutGroup& group : rollouts.groups) {
    append_number(bytes, group.number);
    append_ids(bytes, group.prompt, id_bytes);
    append_number(bytes, static_cast<uint32_t>(group.rollouts.size()));
    for (const Rollout& rollout : group.rollouts) {
      append_number(bytes, static_cast<uint32_t>(rollout.index));
      append_number(bytes, rollout.reward);
      append_ids(bytes, rollout.ids, id_bytes);
      for (const float log_prob : rollout.log_probs)
        append_number(bytes, static_cast<uint16_t>(std::lround(std::clamp(-log_prob * log_prob_steps, 0.F, 65535.F))));
    }
  }
  return bytes;
}

Rollouts decode_rollouts(std::string_view bytes, int64_t vocabulary) {
  BinaryReader reader(bytes, "blob of rollouts");
  reader.expect_header(rollouts_magic, rollouts_version);
  Rollouts rollouts{.origin = reader.number<int64_t>()};
  const auto id_bytes = reader.number<uint32_t>();
  if (id_bytes != 2 && id_bytes != 3) fail("The ids of rollouts cannot have {} bytes each.", id_bytes);
  for (auto groups = reader.number<uint32_t>(); groups > 0; --groups) {
    RolloutGroup& group = rollouts.groups.emplace_back();
    group.number = reader.number<int64_t>();
    group.prompt = read_ids(reader, id_bytes, vocabulary);
    for (auto count = reader.number<uint32_t>(); count > 0; --count)
      group.rollouts.push_back(read_rollout(reader, id_bytes, vocabulary));
  }
  reader.expect_end();
  return rollouts;
}

}  // namespace lullwork
