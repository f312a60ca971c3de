#include "core/owner/project/method_settings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/methods/catalogue.h"
#include "core/methods/evolve/genome.h"
#include "core/tensors/codecs/packed.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {

void require_one_of(const char* key, const std::string& value, const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, value) == 0) fail("{} must be one of: {}.", key, joined(choices, ", "));
}

std::vector<Setting> split_settings(ProjectSettings& settings) {
  SplitRules& split = settings.split;
  NoiseRules& noise = settings.noise;
  if (settings.method == "slices")
    return {{"slices.parts", &split.parts, 1, 256, fixed, "Each unit trains one of them"}};
  if (settings.method == "async") {
    return {
        {"async.buffer", &split.buffer, 0.1, 0.9, changeable, "Of a round's tokens; more sends less and learns less"},
        {"async.staleness", &split.staleness, 1, 32, changeable, "The most updates that a delta may have missed"}};
  }
  if (settings.method == "sync")
    return {{"sync.bits", &split.bits, 8, 32, fixed, "32 is exact; 8 sends under a fifth as much"}};
  if (settings.has_stages()) {
    return {{"pipeline.stages", &split.stages, 1, max_stages, fixed, "Each volunteer holds one of them"},
            {"pipeline.micro_batches", &split.micro_batches, 1, 256, fixed,
             "More overlap better, and each sends a gradient"},
            {"pipeline.bits", &split.bits, 8, 32, fixed, "8; or 32, which is exact"}};
  }
  if (!settings.uses_noise()) return {};
  return {{"es.kind", &settings.noise_kind, 1, 64, fixed, "full, lora or qlora"},
          {"es.score", &noise.score, 1, 64, fixed, "loss, or exact_match of the answers"},
          {"es.pairs", &noise.pairs, 1, max_noise_pairs, fixed, "Of mirrored noises in a round"},
          {"es.rows", &noise.rows, 1, 4096, fixed, "On which each is scored"},
          {"es.sigma", &noise.sigma, 1e-9, 10, changeable, "What the noise adds to each weight, or takes away"},
          {"es.rate", &noise.rate, 0, 10, changeable, "The most that a round can move a weight"},
          {"es.control", &noise.control, 1, 64, fixed, "none; or shuffled, to see what chance does"}};
}

void validate_split(const ProjectSettings& settings) {
  const SplitRules& split = settings.split;
  const ModelShape& model = settings.model;
  const int64_t rows = settings.recipe.rows_per_step;
  require_one_of("es.kind", settings.noise_kind, {"full", "lora", "qlora"});
  require_one_of("es.score", settings.noise.score, {"loss", "exact_match"});
  require_one_of("es.control", settings.noise.control, {"none", "shuffled"});
  if (!is_packing(split.bits)) fail("{}.bits must be 8 or 32.", settings.method);
  if (settings.sends_gradients() && model.is_mixture())
    fail("The method {} cannot keep a mixture's experts evenly used. Choose mixture or slices.", settings.method);
  if (settings.has_stages() && split.stages > model.layers)
    fail("pipeline.stages ({}) cannot exceed the model's {} layers.", split.stages, model.layers);
  if (settings.has_stages() && split.micro_batches > rows)
    fail("pipeline.micro_batches ({}) cannot exceed recipe.rows_per_step ({}).", split.micro_batches, rows);
  if (settings.method != "slices") return;
  if (const int64_t tensors = std::ssize(trained_layout(model)); split.parts > tensors)
    fail("slices.parts ({}) cannot exceed the model's {} tensors.", split.parts, tensors);
  if (split.parts * settings.recipe.min_rows > rows) {
    fail(
        "Each of {} parts needs recipe.min_rows ({}) rows a step, and recipe.rows_per_step is {}. Raise that, or lower "
        "slices.parts.",
        split.parts, settings.recipe.min_rows, rows);
  }
}

}  // namespace

std::vector<Setting> method_settings(ProjectSettings& settings) {
  ExpertRules& experts = settings.experts;
  SearchRules& search = settings.search;
  std::vector<Setting> all = split_settings(settings);
  if (settings.trains_experts()) {
    all = {
        {"experts.count", &experts.count, 2, max_experts, fixed, "One for each cluster of the data"},
        {"experts.kind", &experts.kind, 1, 64, fixed, "full, lora or qlora"},
        {"experts.clusters", &experts.clusters, 1, 64, fixed, "topics; or random, as a control"},
        {"experts.top_k", &experts.mixing.top_k, 1, max_top_k, changeable, "The experts that predict each token"},
        {"experts.temperature", &experts.mixing.temperature, 1e-3, 1e3, changeable, "Higher mixes them more evenly"}};
  } else if (settings.searches()) {
    all = {{"evolve.parents", &search.parents, 2, max_parents, fixed, "The models that are merged"},
           {"evolve.merge", &search.merge, 1, 64, fixed, "task_arithmetic, ties, dare or dare_ties"},
           {"evolve.search", &search.search, 1, 64, fixed, "cma; or random, as a control"},
           {"evolve.groups", &search.groups, 1, 256, fixed, "Runs of layers with weights and densities of their own"},
           {"evolve.stack", &search.stack, 0, 256, fixed, "Layers whose order is searched too; 0 keeps the order"},
           {"evolve.population", &search.population, 4, 1024, fixed, "Candidates in a round"},
           {"evolve.rows", &search.rows, 1, 65536, fixed, "On which each candidate is scored"}};
  }
  if (Mixture& mixture = settings.model.mixture; settings.model.is_mixture()) {
    all.push_back({"mixture.experts", &mixture.experts, 2, max_mixture_experts, fixed, "In each layer"});
    all.push_back({"mixture.balance", &mixture.balance, 0, 10, fixed, "Of the loss that spreads tokens over them"});
  }
  return all;
}

bool method_reads(const ProjectSettings& settings, std::string_view key) {
  key.remove_prefix(key.find('.') + 1);
  if (settings.searches()) return key == "sample_rows";
  if (settings.uses_noise()) return key == "sample_rows" || key == "decay_share";
  if (settings.trains_experts()) return key != "min_rows" && key != "outer_momentum";
  if (!settings.sends_gradients()) return true;
  return key != "steps" && key != "ramp_steps" && !key.starts_with("outer_") &&
         (key != "min_rows" || !settings.has_stages());
}

void validate_method(const ProjectSettings& settings) {
  find_method(settings.method);
  validate_split(settings);
  require_one_of("experts.kind", settings.experts.kind, {"full", "lora", "qlora"});
  require_one_of("experts.clusters", settings.experts.clusters, {"topics", "random"});
  const SearchRules& search = settings.search;
  require_one_of("evolve.search", search.search, {"cma", "random"});
  require_one_of("evolve.merge", search.merge, {merge_method_names().begin() + 1, merge_method_names().end()});
  if (const int64_t genes = gene_count(search); genes > max_genes) {
    fail(
        "The search has {} numbers to find, and the limit is {}. Use fewer parents, or lower evolve.groups or "
        "evolve.stack.",
        genes, max_genes);
  }
}

Recipe ProjectSettings::round_recipe() const {
  Recipe whole = recipe;
  if (trains_experts() || searches()) {
    whole.steps = searches() ? 1 : recipe.steps;
    whole.min_rows = searches() ? search.rows : recipe.rows_per_step;
    whole.rows_per_step = whole.min_rows * units_in_round();
  } else if (uses_noise() || sends_gradients()) {
    whole.steps = 1;
    whole.ramp_steps = 0;
  }
  if (has_stages()) whole.min_rows = 1;
  if (!uses_noise()) return whole;
  whole.warmup_steps = 0;
  whole.min_rows = 2 * noise.rows;
  whole.rows_per_step = whole.min_rows * noise.pairs;
  return whole;
}

int64_t ProjectSettings::units_in_round() const {
  if (trains_experts()) return experts.count;
  if (has_stages()) return split.stages;
  if (method == "slices") return std::max(volunteers, split.parts);
  return searches() ? search.population : volunteers;
}

}  // namespace lullwork
