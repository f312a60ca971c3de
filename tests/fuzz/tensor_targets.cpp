// These targets fuzz deltas and updates, packed tensors, safetensors, shards and rollouts. Each input is one file.
#include <algorithm>
#include <cmath>

#include "core/base/binary.h"
#include "core/base/random.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"
#include "core/tensors/files/rollouts.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"
#include "core/tensors/updates/evolution_strategies.h"
#include "tests/fuzz/target.h"

namespace lullwork::fuzz {
namespace {

TensorSet random_tensors(const Layout& layout, double deviation) {
  Random random(1);
  TensorSet tensors = zeros(layout);
  for (auto& [name, tensor] : tensors) {
    for (float& value : tensor.values) value = static_cast<float>(deviation * random.normal());
  }
  return tensors;
}

bool same_numbers(const std::vector<float>& first, const std::vector<float>& second) {
  return std::ranges::equal(
      first, second, [](float one, float other) { return one == other || (std::isnan(one) && std::isnan(other)); });
}

// Coding loses something, but never more than sending zeros would.
void check_recoding(const TensorSet& tensors) {
  const std::string bytes = encode_delta(tensors);
  const TensorSet again = CodedDelta(bytes).decoded();
  require(layout_of(again) == layout_of(tensors), "A delta keeps its layout when it is coded again.");
  for (const auto& [name, tensor] : tensors) {
    const std::vector<float>& others = again.at(name).values;
    double squares = 0;
    double misses = 0;
    for (size_t i = 0; i < others.size(); ++i) {
      const double value = tensor.values[i];
      squares += value * value;
      misses += (value - others[i]) * (value - others[i]);
    }
    require(misses <= squares, "Coding a delta again keeps it closer than zeros are.");
  }
}

void check_es_update(std::string_view bytes) {
  const EsUpdate update = decode_es_update(bytes);
  require(es_update_bytes(std::ssize(update.scores) / 2) == std::ssize(bytes),
          "An update's size follows from its pairs.");
  Tensor moved{{70}, std::vector<float>(70)};
  apply_es_update(update, "a", moved);
  const auto is_bounded = [&](float value) {
    return (value == 0 || std::isnormal(value)) && std::abs(value) <= 1.001 * update.rate;
  };
  require(std::ranges::all_of(moved.values, is_bounded),
          "An update moves a weight by a normal number within its rate.");
}

void check_packed(std::string_view bytes) {
  const PackedTensors packed(bytes);
  require(packed_size(packed.layout(), number_at<uint32_t>(bytes, 8)) == std::ssize(bytes),
          "Packed tensors' size follows from their layout.");
  for (const auto& [name, shape] : packed.layout())
    require(std::ranges::all_of(packed.tensor(name).values, [](float value) { return std::isfinite(value); }),
            "Packed values are finite.");
}

Inputs packed_seeds() {
  const TensorSet tensors = random_tensors({{"a", {3}}, {"stream", {5, 16}}}, 0.02);
  const auto make = [&](const std::string& name) { return tensors.at(name); };
  return {pack(layout_of(tensors), make, 8), pack(layout_of(tensors), make, 32), pack({}, make, 8)};
}

void check_delta(std::string_view bytes) {
  if (is_es_update(bytes)) return check_es_update(bytes);
  const CodedDelta delta(bytes);
  require(coded_size(delta.layout()) == std::ssize(bytes), "A delta's size follows from its layout.");
  require_success("An accepted delta can be applied and coded again.", [&] {
    TensorSet tensors = delta.decoded();
    for (const auto& [name, tensor] : tensors) {
      const auto is_bounded = [&](float value) {
        return (value == 0 || std::isnormal(value)) && std::abs(value) <= delta.largest_magnitude();
      };
      require(std::ranges::all_of(tensor.values, is_bounded), "A delta's values are normal, and within its largest.");
    }
    // The encoder takes anything larger for divergence.
    if (delta.largest_magnitude() <= 0x1p100F) check_recoding(tensors);
    delta.add_to(tensors, -1);
    require(tensors == zeros(delta.layout()), "A delta less itself is zero.");
  });
}

Inputs delta_seeds() {
  Inputs seeds = {encode_delta({}), encode_es_update({1, 0.5, {2.5, 3, 0, -1}})};
  const std::vector<Layout> layouts = {{{"scalar", {}}},
                                       {{"a", {3}}, {"b", {2, 2}}},
                                       {{"model.layers.0.mlp.up_proj.weight", {32, 16}}, {"model.norm.weight", {513}}},
                                       {{"deep", {1, 2, 1, 2, 1, 2, 1, 2}}}};
  for (const Layout& layout : layouts) {
    for (const double deviation : {0.0, 1e-30, 0.02, 1e29})
      seeds.push_back(encode_delta(random_tensors(layout, deviation)));
  }
  return seeds;
}

// An input that opens with a brace is a header on one line, and then the data. Its length is put right here, so that a
// change to the header is not refused for that alone.
std::string as_safetensors(std::string_view input) {
  if (!input.starts_with('{')) return std::string(input);
  const std::string_view header = take_until(input, '\n');
  std::string bytes;
  append_number<uint64_t>(bytes, header.size());
  return bytes.append(header).append(input);
}

void check_values(const StoredTensor& stored) {
  require(std::ssize(stored.bytes) == stored_bytes(stored.type, stored.shape), "A tensor's bytes fit its shape.");
  const Tensor tensor = stored.decoded();
  require(std::ssize(tensor.values) == element_count(stored.shape), "A tensor's values fit its shape.");
  const std::string bytes = encode_values(tensor.values, stored.type);
  require(bytes.size() == stored.bytes.size(), "A tensor keeps its size when it is stored again.");
  // Four bits are fitted afresh, and so may differ.
  if (stored.type == NumberType::nf4) return;
  require(same_numbers(StoredTensor{stored.type, stored.shape, bytes}.decoded().values, tensor.values),
          "A tensor keeps its values when it is stored again.");
}

void check_safetensors(std::string_view input) {
  const std::string bytes = as_safetensors(input);
  // Some tensors are skipped, as when a checkpoint is imported, because its masks may have any type.
  const size_t unskipped =
      view_safetensors(bytes, [](const std::string& name) { return name.ends_with("bias"); }).size();
  const StoredTensors tensors = view_safetensors(bytes);
  require(unskipped <= tensors.size(), "Skipping tensors adds none.");
  require_success("Accepted tensors can be written and read again.", [&] {
    for (const auto& [name, tensor] : tensors) check_values(tensor);
    const std::string written = encode_stored_tensors(tensors);
    const auto same = [](const auto& one, const auto& other) {
      return one.first == other.first && one.second.type == other.second.type &&
             one.second.shape == other.second.shape && one.second.bytes == other.second.bytes;
    };
    require(std::ranges::equal(view_safetensors(written), tensors, same), "Tensors come back as they were written.");
    const std::string snapshot = encode_safetensors(decode_safetensors(bytes));
    require(encode_safetensors(decode_safetensors(snapshot)) == snapshot, "A snapshot has one spelling.");
  });
}

Inputs safetensors_seeds() {
  const TensorSet tensors = random_tensors({{"h.0.attn.bias", {3}}, {"scalar", {}}, {"wte.weight", {5, 7}}}, 0.02);
  Inputs seeds = {encode_safetensors({})};
  for (const NumberType type : {NumberType::f32, NumberType::f16, NumberType::bf16, NumberType::nf4}) {
    std::map<std::string, std::string> values;
    StoredTensors stored;
    for (const auto& [name, tensor] : tensors) {
      values[name] = encode_values(tensor.values, type);
      stored[name] = {type, tensor.shape, values[name]};
    }
    for (; !stored.empty(); stored.erase(stored.begin())) {
      const std::string file = encode_stored_tensors(stored);
      seeds.push_back(file);
      seeds.push_back(file.substr(8).insert(number_at<uint64_t>(file, 0), "\n"));
    }
  }
  return seeds;
}

void check_shard(std::string_view bytes) {
  const Shard shard = decode_shard(bytes);
  require(shard.rows() >= 1 && shard.row_length >= 2 && shard.rows() * shard.row_length == std::ssize(shard.tokens),
          "A shard has whole rows, each with a token to predict.");
  require(&shard.row(shard.rows() - 1).back() == &shard.tokens.back(), "A shard ends with its last row.");
  require_success("An accepted shard can be written and read again.", [&] {
    const std::string written = encode_shard(shard);
    require(written.size() <= bytes.size(), "A shard is written in its shortest form.");
    require(decode_shard(written) == shard, "A shard comes back as it was written.");
  });
}

Inputs shard_seeds() {
  Random random(1);
  Inputs seeds;
  for (const uint64_t vocabulary : {256, 50'257, 151'936}) {
    for (const auto& [rows, row_length] : {std::pair<size_t, int64_t>{1, 2}, {2, 4}, {3, 65}}) {
      Shard shard{row_length, std::vector<Token>(rows * row_length)};
      for (Token& token : shard.tokens) {
        token = {static_cast<uint32_t>(random.below(vocabulary)), random.below(8) == 0, random.below(4) != 0};
      }
      seeds.push_back(encode_shard(shard));
    }
  }
  return seeds;
}

void check_rollouts(std::string_view bytes) {
  const Rollouts rollouts = decode_rollouts(bytes);
  int64_t answers = 0;
  int64_t tokens = 0;
  for (const RolloutGroup& group : rollouts.groups) {
    answers += std::ssize(group.rollouts);
    tokens += std::ssize(group.prompt);
    for (const Rollout& rollout : group.rollouts) {
      require(!rollout.ids.empty() && rollout.log_probs.size() == rollout.ids.size(),
              "A rollout has tokens, each with a log-probability.");
      tokens += std::ssize(rollout.ids);
    }
  }
  require(std::ssize(bytes) <= max_rollouts_bytes(std::ssize(rollouts.groups), answers, tokens),
          "Rollouts are no larger than their bound.");
  require_success("Accepted rollouts can be written and read again.", [&] {
    require(decode_rollouts(encode_rollouts(rollouts)) == rollouts, "Rollouts come back as they were written.");
  });
}

Inputs rollouts_seeds() {
  Inputs seeds = {encode_rollouts({})};
  for (const uint32_t id : {255U, 151'935U}) {
    seeds.push_back(encode_rollouts({1, {{0, {1, id}}}}));
    seeds.push_back(encode_rollouts({2, {{7, {3}, {{0, {id, 2}, {-0.5, -3}, 1}, {1, {2}, {0}}}}, {8, {4, 5}}}}));
  }
  return seeds;
}

}  // namespace

Target delta_target() { return {"delta", check_delta, delta_seeds}; }
Target packed_target() { return {"packed", check_packed, packed_seeds}; }
Target rollouts_target() { return {"rollouts", check_rollouts, rollouts_seeds}; }
Target safetensors_target() { return {"safetensors", check_safetensors, safetensors_seeds}; }
Target shard_target() { return {"shard", check_shard, shard_seeds}; }

}  // namespace lullwork::fuzz
