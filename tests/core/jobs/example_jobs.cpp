#include "tests/core/jobs/example_jobs.h"

#include <nlohmann/json.hpp>

#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr ModelShape example_shape{
    .vocabulary = 256, .context = 8, .layers = 3, .width = 16, .heads = 2, .feed_forward = 32};
constexpr OptimiserSettings example_optimiser{0.01, 0.2, 0.03, 0.04, 0.5, 0.6, 0.07, 8};

void replace_placeholder(std::string& json, const std::string& name, const std::string& value) {
  const std::string placeholder = '"' + name + '"';
  for (size_t i = json.find(placeholder); i != std::string::npos; i = json.find(placeholder))
    json.replace(i, placeholder.size(), value);
}

std::vector<ExampleJob> volunteer_examples() {
  const ModelRef model = example_model();
  const Rows rows = example_rows();
  const ModelRef middle_stage{.shape = example_shape, .weights = example_hash('a'), .first_layer = 1, .end_layer = 2};
  return {
      {TrainJob{model, {"lm_head"}, rows, 7, {0.5, 1}, example_optimiser, {2, 1}},
       R"({"kind": "train", "model": "MODEL", "trainable": ["lm_head"], "rows": "ROWS", "seed": 7,
           "rate_scales": [0.5, 1], "optimiser": "OPTIMISER", "split": [2, 1]})",
       "abc", true},
      {TrainJob{.model = model, .rows = rows, .rate_scales = {1}, .optimiser = example_optimiser},
       R"({"kind": "train", "model": "MODEL", "trainable": [""], "rows": "ROWS", "seed": 0, "rate_scales": [1],
           "optimiser": "OPTIMISER"})",
       "abc", true},
      {EvaluateJob{model, rows}, R"({"kind": "evaluate", "model": "MODEL", "rows": "ROWS"})", "abc", true},
      {PassJob{middle_stage, rows, true, 8, example_hash('d'), example_hash('e')},
       R"({"kind": "pass", "model": {"shape": "SHAPE", "weights": "#a", "base": [], "first_layer": 1, "end_layer": 2},
           "rows": "ROWS", "backward": true, "bits": 8, "activations": "#d", "output_gradient": "#e"})",
       "acde", true},
      {PassJob{model, rows},
       R"({"kind": "pass", "model": "MODEL", "rows": "ROWS", "backward": true, "bits": 32, "activations": null,
           "output_gradient": null})",
       "abc", true},
      {EsEvaluateJob{model, rows, 7, {0, 5}, 0.25, true},
       R"({"kind": "probe", "model": "MODEL", "rows": "ROWS", "seed": 7, "pairs": [0, 5], "sigma": 0.25,
           "counts_matches": true})",
       "abc", true}};
}

std::vector<ExampleJob> rollout_examples() {
  const ModelRef model = example_model();
  const RolloutSet set{{example_hash('d'), example_hash('e')}, 40};
  return {
      {RolloutJob{model, example_rows(), 30, 2, 5, 0.7, 7, {10}},
       R"({"kind": "rollout", "model": "MODEL", "prompts": "ROWS", "first_number": 30, "samples": 2, "max_tokens": 5,
           "temperature": 0.7, "seed": 7, "stop": [10]})",
       "abc", true},
      {VerifyJob{model, set, 0.7, 7},
       R"({"kind": "verify", "model": "MODEL", "rollouts": {"blobs": ["#d", "#e"], "tokens": 40}, "temperature": 0.7,
           "seed": 7})",
       "abde", true},
      {PolicyGradientJob{model, set, 7, {0.5, 1}, example_optimiser, 0.7, 0.25},
       R"({"kind": "policy_gradient", "model": "MODEL", "rollouts": {"blobs": ["#d", "#e"], "tokens": 40}, "seed": 7,
           "rate_scales": [0.5, 1], "optimiser": "OPTIMISER", "temperature": 0.7, "clip": 0.25})",
       "abde", true},
      {RewardJob{3, example_hash('d'), example_rows(), 30, {example_hash('e')}, KeptRollouts::informative, 2},
       R"({"kind": "reward", "unit": 3, "rollouts": "#d", "prompts": "ROWS", "first_number": 30, "records": ["#e"],
           "keeps": "informative", "sample_size": 2})",
       "cde"},
      {PackJob{set.blobs}, R"({"kind": "pack", "parts": ["#d", "#e"]})", "de"}};
}

std::vector<ExampleJob> updating_examples() {
  return {
      {AggregateJob{
           example_hash('a'), example_hash('b'), example_hash('c'), {{example_hash('d'), 512, 0.5}}, 0.8, 0.6, false},
       R"({"kind": "fold", "weights": "#a", "momentum_blob": "#b", "residual_blob": "#c",
           "deltas": [{"blob": "#d", "tokens": 512, "scale": 0.5}], "rate": 0.8, "momentum": 0.6,
           "keeps_state": false})",
       "abcd"},
      {StepJob{example_shape,
               {example_hash('a'), example_hash('b')},
               example_hash('d'),
               example_hash('e'),
               example_hash('f'),
               {{example_hash('1'), 0.5}},
               example_rows(),
               3,
               0.25,
               example_optimiser,
               true},
       R"({"kind": "step", "shape": "SHAPE", "parts": ["#a", "#b"], "momentum_blob": "#d", "squares_blob": "#e",
           "residual_blob": "#f", "gradients": [{"blob": "#1", "scale": 0.5}], "rows": "ROWS", "number": 3,
           "rate_scale": 0.25, "optimiser": "OPTIMISER", "codes_updates": true})",
       "1abcdef"},
      {EsUpdateJob{example_hash('a'), {7, 0.5, {2.5, 3}}},
       R"({"kind": "nudge", "weights": "#a", "seed": 7, "rate": 0.5, "scores": [2.5, 3]})", "a"}};
}

std::vector<ExampleJob> owner_tool_examples() {
  const ModelRef model = example_model();
  const Rows rows = example_rows();
  ModelRef blended = model;
  blended.blend = Blend{.rule = {.method = MergeMethod::ties, .seed = 7},
                        .parents = {example_hash('d')},
                        .parent_layers = 2,
                        .groups = {{{0.5, 0.25}}, {{-1, 1}}},
                        .stack = {{0, 1}, {0, 0}, {1, 0}}};
  ModelRef routed = model;
  routed.routing = Routing{example_hash('d'), {example_hash('a'), example_hash('e')}, {1, 0.5}};
  return {
      {EvaluateJob{model, rows, example_hash('d'), true},
       R"({"kind": "evaluate", "model": "MODEL", "rows": "ROWS", "less_delta": "#d", "counts_matches": true})", "abcd"},
      {EvaluateJob{routed, rows},
       R"({"kind": "evaluate", "rows": "ROWS", "model": {"shape": "SHAPE", "weights": "#a", "base": ["#b"],
           "first_layer": 0, "end_layer": 3,
           "routing": {"router": "#d", "experts": ["#a", "#e"], "top_k": 1, "temperature": 0.5}}})",
       "abcde"},
      {MergeJob{blended},
       R"({"kind": "merge", "model": {"shape": "SHAPE", "weights": "#a", "base": ["#b"], "first_layer": 0,
           "end_layer": 3, "blend": {"method": "ties", "seed": 7, "parents": ["#d"], "parent_layers": 2,
           "groups": [{"shares": [{"weight": 0.5, "density": 0.25}]}, {"shares": [{"weight": -1, "density": 1}]}],
           "stack": [{"layer": 0, "parent": 1}, {"layer": 0, "parent": 0}, {"layer": 1, "parent": 0}]}}})",
       "abd"},
      {GenerateJob{model, {1, 2}, 20, 0.7, 7, {10}},
       R"({"kind": "generate", "model": "MODEL", "prompt": [1, 2], "max_tokens": 20, "temperature": 0.7, "seed": 7,
           "stop": [10]})",
       "ab"},
      {InspectJob{model, rows}, R"({"kind": "inspect", "model": "MODEL", "rows": "ROWS"})", "abc"},
      {MeasureJob{example_shape, 1.5, stage_partition(1, 2)},
       R"({"kind": "measure", "shape": "SHAPE", "seconds": 1.5, "trainable": [""],
           "stage": {"first_layer": 1, "end_layer": 2}})",
       ""},
      {BaselineJob{model, rows, {{example_hash('d'), 0, 1}}, {0.5, 1}, example_optimiser},
       R"({"kind": "baseline", "model": "MODEL", "rows": "ROWS", "held_out": [{"shard": "#d", "first": 0, "count": 1}],
           "rate_scales": [0.5, 1], "optimiser": "OPTIMISER"})",
       "abcd"}};
}

}  // namespace

Hash example_hash(char digit) { return Hash(std::string(64, digit)); }

ModelRef example_model() { return whole_model(example_shape, example_hash('a'), {example_hash('b')}); }

Rows example_rows() { return {{example_hash('c'), 4, 6}}; }

std::vector<ExampleJob> example_jobs() {
  std::vector<ExampleJob> all;
  for (const std::vector<ExampleJob>& group :
       {volunteer_examples(), rollout_examples(), updating_examples(), owner_tool_examples()})
    all.insert(all.end(), group.begin(), group.end());
  return all;
}

Json expand_example(std::string json) {
  replace_placeholder(json, "MODEL",
                      R"({"shape": "SHAPE", "weights": "#a", "base": ["#b"], "first_layer": 0, "end_layer": 3})");
  replace_placeholder(json, "SHAPE", to_text(shape_to_json(example_shape)));
  replace_placeholder(json, "ROWS", R"([{"shard": "#c", "first": 4, "count": 6}])");
  replace_placeholder(json, "OPTIMISER",
                      R"({"muon_rate": 0.01, "muon_momentum": 0.2, "muon_decay": 0.03, "adam_rate": 0.04,
                          "adam_beta1": 0.5, "adam_beta2": 0.6, "adam_decay": 0.07, "gradient_clip": 8})");
  for (const char digit : std::string_view("0123456789abcdef"))
    replace_placeholder(json, {'#', digit}, '"' + example_hash(digit).hex() + '"');
  return Json::parse(json);
}

}  // namespace lullwork
