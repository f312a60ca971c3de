#include "tests/core/engine/sample_models.h"

#include "core/base/random.h"
#include "core/engine/self_test/operation_checks.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"

namespace lullwork {
namespace {

std::string random_blob(const ModelShape& shape, const Layout& layout, bool quantised, Random& random) {
  // Every norm multiplies by about one, which a zero-centred one does with weights of about zero.
  const double norm_weight = shape.family->norm() == NormKind::zero_centred_rms_norm ? 0 : 1;
  std::map<std::string, std::string> bytes;
  StoredTensors stored;
  for (auto& [name, tensor] : zeros(layout)) {
    const bool is_norm = tensor.shape.size() == 1 && name.ends_with(".weight");
    for (float& value : tensor.values)
      value = static_cast<float>((is_norm ? norm_weight : 0) + (0.1 * random.normal()));
    const NumberType type =
        quantised && is_hidden_matrix(name, tensor.shape.size()) ? NumberType::nf4 : NumberType::f32;
    stored[name] = {type, tensor.shape, bytes[name] = encode_values(tensor.values, type)};
  }
  return encode_stored_tensors(stored);
}

}  // namespace

std::map<std::string, ModelShape> awkward_shapes() {
  std::map<std::string, ModelShape> shapes;
  for (const FamilyRef family : model_families()) {
    ModelShape& shape = shapes[std::string(family->name())] = awkward_llama;
    shape.family = family;
    if (shape.is_mixture()) shape.mixture = {.experts = 5, .chosen = 2, .balance = 0.1};
    if (!shape.has_learned_positions()) continue;
    shape.width = 50;
    shape.heads = shape.stated_key_value_heads = 5;
  }
  shapes["llama"].separate_documents = false;
  shapes["llama"].rope_scaling = {.factor = 4, .original_positions = 16};
  shapes["qwen3"].tied_head = true;
  shapes["mistral"].window = {.tokens = 9, .layers = 0b11};
  shapes["mistral"].separate_documents = false;
  shapes["smollm3"].unrotated_layers = 0b10;
  shapes["gemma3_text"].window = {.tokens = 5, .layers = 0b01, .rope_base = 100};
  shapes["phi3"].stated_rotated_width = 6;
  shapes["granite"].multipliers = {.embedding = 3, .residual = 0.4, .attention = 0.2, .logits_divisor = 2};
  shapes["gpt2"].tied_head = true;
  (shapes["gpt2 with LoRA"] = shapes["gpt2"]).adapter = {.rank = 3, .alpha = 5};
  (shapes["qwen2 with QLoRA"] = shapes["qwen2"]).adapter = {.rank = 3, .alpha = 5, .quantised_base = true};
  return shapes;
}

SampleModel::SampleModel(const ModelShape& shape, int64_t row_count)
    : model(whole_model(shape, Hash("weights"))), rows({{Hash("rows"), 0, row_count}}) {
  validate(shape);
  Random random(1);
  blobs["weights"] = random_blob(shape, trained_layout(shape), false, random);
  if (shape.has_adapter()) {
    blobs["base"] = random_blob(shape, model_layout(shape), shape.adapter.quantised_base, random);
    model.base = {Hash("base")};
  }
  Shard shard{.row_length = shape.context + 1};
  for (int64_t left = row_count * shard.row_length; left > 0; --left) {
    const auto id = static_cast<uint32_t>(random.below(shape.vocabulary));
    shard.tokens.push_back({.id = id, .starts_document = random.below(14) == 0, .scored = random.below(5) != 0});
  }
  blobs["rows"] = encode_shard(shard);
}

JobOutput SampleModel::run(const Device& device, const Job& job) const {
  std::map<std::string, std::string> written;
  JobOutput output =
      run_job(job, {.device = device,
                    .read_blob = [&](const Hash& hash) -> std::string_view { return blobs.at(hash.hex()); },
                    .write_part =
                        [&](const std::string& name, int64_t offset, std::string_view bytes) {
                          std::string& blob = written[name];
                          blob.resize(std::max(blob.size(), offset + bytes.size()));
                          blob.replace(offset, bytes.size(), bytes);
                        }});
  output.blobs.merge(written);
  return output;
}

RolloutJob SampleModel::rollout_job(int64_t prompts, int64_t samples) {
  Random random(2);
  Rollouts shard;
  for (int64_t number = 0; number < prompts; ++number) {
    std::vector<uint32_t> ids(number == 1 ? 1 : 1 + random.below(20));
    for (uint32_t& id : ids) id = static_cast<uint32_t>(random.below(model.shape.vocabulary));
    shard.groups.push_back({number, ids});
  }
  blobs["prompts"] = encode_rollouts(shard);
  RolloutJob job{model, {{Hash("prompts"), 0, prompts}}, 0, samples, 16, 1, 3};
  for (uint32_t id = 0; id < model.shape.vocabulary; id += 10) job.stop.push_back(id);
  return job;
}

std::vector<RolloutGroup> SampleModel::generate(const Device& device, const RolloutJob& job) const {
  const JobOutput output = run(device, job);
  check_output(job, output);
  std::vector<RolloutGroup> groups = decode_rollouts(output.blobs.at("rollouts")).groups;
  const Rollouts shard = decode_rollouts(blobs.at("prompts"));
  for (size_t i = 0; i < groups.size(); ++i) groups[i].prompt = shard.groups.at(job.prompts[0].first + i).prompt;
  return groups;
}

RolloutSet SampleModel::store(const std::vector<RolloutGroup>& groups) {
  blobs["rollouts"] = encode_rollouts({.groups = groups});
  RolloutSet set{{Hash("rollouts")}};
  for (const RolloutGroup& group : groups) set.tokens += group.tokens();
  return set;
}

RolloutDeviation SampleModel::deviation(const Device& device, const RolloutJob& job,
                                        const std::vector<RolloutGroup>& groups) {
  return VerifyJob::deviation_in(run(device, VerifyJob{model, store(groups), job.temperature, job.seed}).scores, 0);
}

std::vector<std::vector<uint32_t>> ids_in(const std::vector<RolloutGroup>& groups) {
  std::vector<std::vector<uint32_t>> all;
  for (const RolloutGroup& group : groups) {
    for (const Rollout& rollout : group.rollouts) all.push_back(rollout.ids);
  }
  return all;
}

double difference_in(const std::string& blob, const JobOutput& found, const JobOutput& expected) {
  const auto tensors_of = [&](const JobOutput& output) {
    std::vector<Tensor> tensors;
    for (auto& [name, tensor] : decode_safetensors(output.blobs.at(blob))) tensors.push_back(std::move(tensor));
    return tensors;
  };
  return worst_relative_error(tensors_of(found), tensors_of(expected));
}

}  // namespace lullwork
