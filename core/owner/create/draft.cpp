#include "core/owner/create/draft.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text/plain_text.h"
#include "core/corpus/check_corpus.h"
#include "core/models/merging/merging.h"
#include "core/models/recipes/presets.h"
#include "core/owner/create/prompt_preparation.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/models/find_models.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/owner/project/project_folder.h"
#include "core/tokenizer/chat/built_in_templates.h"

namespace lullwork {
namespace {

// The plan assumes this ratio until a tokenizer has been learnt.
constexpr int64_t assumed_bytes_per_token = 4;
constexpr std::string_view preset_prefix = "preset:";

std::string name_of_folder(const Path& given) {
  Path folder = std::filesystem::absolute(given.empty() ? "." : given).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  return printable(folder.filename().string().substr(0, 64));
}

bool holds_model(const Path& folder) {
  return ProjectFolder::is_project(folder) || has_experts(folder) || std::filesystem::exists(folder / "config.json") ||
         std::filesystem::exists(folder / "adapter_config.json");
}

void choose_base(Draft& draft, const MethodSpec& method, std::optional<WeightSource> base) {
  if (draft.parents.size() < 2 || std::ssize(draft.parents) > max_parents) {
    fail<UsageError>(
        "The method {} merges from 2 to {} models, and has {}. Name them with --parent, or give a project "
        "of experts to --model.",
        method.name(), max_parents, draft.parents.size());
  }
  if (base) require_mergeable({draft.parents.front(), *base});
  draft.source = base ? std::move(*base) : average_of(draft.parents);
  if (!base) draft.source->name.clear();
}

// --model may name a set of experts, the base of a merge, or one more expert of a mixture.
void choose_parents(Draft& draft, const MethodSpec& method, const DownloadMonitor& monitor) {
  const bool needs_base = method.traits().parent_use == ParentUse::stored_for_merging;
  const NewProject& request = draft.request;
  std::vector<std::string> names = request.parents;
  std::optional<WeightSource> base;
  if (!preset_named(request.model)) {
    if (needs_base && !names.empty() && !has_experts(request.model)) {
      base = find_one_model(request.model, monitor);
    } else {
      names.insert(names.begin(), request.model);
    }
  }
  FoundModels found = find_models(names, base, monitor);
  draft.parents = std::move(found.models);
  if (needs_base) return choose_base(draft, method, std::move(found.base));
  draft.source = draft.parents.front();
  if (draft.parents.size() == 1 && draft.source->shape.is_mixture()) draft.parents.clear();
}

void choose_trained_model(Draft& draft, const MethodSpec& method, const DownloadMonitor& monitor) {
  const NewProject& request = draft.request;
  if (!request.tokenizer.empty())
    fail<UsageError>("A pretrained model keeps its own tokenizer. Leave out --tokenizer.");
  if (method.traits().parent_use != ParentUse::refused) {
    choose_parents(draft, method, monitor);
  } else if (ProjectFolder::is_project(request.model) || has_experts(request.model)) {
    draft.source = find_one_model(request.model, monitor);
  } else {
    draft.pretrained = find_pretrained(request.model, monitor);
  }
  const WeightSource origin = draft.origin();
  draft.corpus.tokenizer = Tokenizer::from_folder(origin.tokenizer_folder, request.chat_template);
  require_vocabulary_fits(draft.corpus.tokenizer, origin.shape);
  draft.facts.preset = origin.preset;
  draft.facts.parents = std::ssize(draft.parents);
}

[[noreturn]] void refuse_parents() {
  std::vector<std::string> options;
  for (const AnyMethodSpec& method : all_methods()) {
    if (method->traits().parent_use != ParentUse::refused) options.push_back("--method " + method->name());
  }
  fail<UsageError>("Only {} take --parent. To join models at once, see lullwork merge.", joined(options, " and "));
}

void choose_model(Draft& draft, const CreationMonitor& monitor) {
  const NewProject& request = draft.request;
  // Which default applies depends on the model, but no default takes parents.
  const AnyMethodSpec method = method_in(request.settings).value_or(default_method());
  const ParentUse parent_use = method->traits().parent_use;
  if (!request.parents.empty() && parent_use == ParentUse::refused) refuse_parents();
  const std::optional<std::string> preset = preset_named(request.model);
  if (!preset || !request.parents.empty() || parent_use == ParentUse::stored_for_merging)
    return choose_trained_model(draft, *method, monitor.download_monitor());
  const bool preset_learns = find_preset(*preset).shape.vocabulary > Tokenizer::of_bytes().size();
  draft.learns_tokenizer = request.tokenizer == "learn" || (request.tokenizer.empty() && preset_learns);
  if (!request.chat_template.empty()) chosen_chat_template(request.chat_template, false);
  if (draft.learns_tokenizer) return;
  if (!request.tokenizer.empty() && request.tokenizer != "bytes") {
    draft.corpus.tokenizer = tokenizer_named(request.tokenizer, request.chat_template, monitor.download_monitor());
  } else if (!request.chat_template.empty() && request.chat_template != "plain") {
    fail<UsageError>("A model that reads bytes has only the chat template \"plain\". Add --tokenizer for another.");
  }
}

void choose_data(Draft& draft, const CreationMonitor& monitor) {
  const NewProject& request = draft.request;
  const Preparation preparation = draft.settings.method->preparation();
  if (!request.weights.empty() && !preparation.has_plain_rows())
    fail<UsageError>("The method {} cannot mix data by weight. Leave out --weights.", draft.settings.method->name());
  if (!request.weights.empty() && request.weights.size() != request.data.size()) {
    fail<UsageError>("--weights needs one number for each path of --data: {}, and not {}.", request.data.size(),
                     request.weights.size());
  }
  draft.paths = find_data(request.data, request.held_out, monitor);
  for (const DataPath& path : draft.paths)
    (path.is_held_out ? draft.corpus.held_out : draft.corpus.data).push_back(path.local);
  if (request.data.size() > 1) draft.corpus.weights = request.weights;
  draft.corpus.read_options.reads_preferences = preparation.has_pairs();
}

// The context is chosen from the lengths in the data, so it takes a second look to count what does not fit.
void count_too_long(Draft& draft, const CorpusReport& unlimited, const std::stop_token& stop) {
  const int64_t bytes_per_token = draft.learns_tokenizer ? assumed_bytes_per_token : 1;
  draft.fitting_context = (unlimited.fitting_context + bytes_per_token - 1) / bytes_per_token;
  if (draft.fitting_context <= draft.corpus.context) return;
  CorpusSource corpus = draft.corpus;
  corpus.context *= bytes_per_token;
  draft.too_long = estimate_corpus(corpus, stop).too_long;
}

}  // namespace

std::optional<std::string> preset_named(const std::string& model) {
  if (model.starts_with(preset_prefix)) return model.substr(preset_prefix.size());
  if (std::ranges::count(presets(), model, &Preset::name) == 0) {
    const bool names_nothing =
        !std::filesystem::exists(model) && model.find('/') == std::string::npos && !is_hub_name(model);
    return names_nothing ? std::optional(model) : std::nullopt;
  }
  if (holds_model(model)) {
    fail<UsageError>(
        "\"{0}\" could mean the model in the folder {0}, or the preset {0}, which starts from random weights. Write "
        "./{0} for the folder, or {1}{0} for the preset.",
        model, preset_prefix);
  }
  return model;
}

void refuse_preset(const std::string& model) {
  const std::optional<std::string> preset = preset_named(model);
  if (!preset || std::ranges::count(presets(), *preset, &Preset::name) == 0) return;
  fail<UsageError>("{} is a preset, which has no trained weights. Name a project, a model's folder or a hub name.",
                   *preset);
}

void take_data_facts(FineTuningFacts& facts, const CorpusReport& report, int64_t tokens) {
  facts.data_tokens = tokens - std::min<int64_t>(1'000'000, tokens / 10);
  facts.conversation_tokens = report.conversations > 0 ? report.p99_conversation_tokens : 0;
  facts.has_text = report.kept > report.conversations;
}

WeightSource Draft::origin() const {
  WeightSource named = pretrained ? source_of(*pretrained) : source.value_or(WeightSource());
  if (parents.size() < 2) return named;
  std::vector<std::string> names;
  names.reserve(parents.size());
  for (const WeightSource& parent : parents) names.push_back(parent.name);
  named.name = joined(names, ", ");
  if (named.name.size() > max_label_bytes)
    named.name = formatted("{} and {} more", plain_name(names.front(), 150), names.size() - 1);
  return named;
}

void Draft::recompute_settings() {
  if (is_trained()) {
    const WeightSource model = origin();
    settings = fine_tuning_settings(model.name, model.shape, facts, request.settings, plan_facts());
    settings.model.separate_documents =
        (model.preset.empty() && corpus.tokenizer.end_token()) || model.shape.separate_documents;
  } else {
    settings = preset_settings(preset_named(request.model).value_or(request.model),
                               learns_tokenizer ? 0 : corpus.tokenizer.size(), request.settings);
  }
  if (facts.conversation_tokens > 0) settings.model.separate_documents = true;
  corpus.context = settings.model.context;
}

PlanFacts Draft::plan_facts() const {
  const int64_t own_bytes = source ? 4 * element_count(model_layout(source->shape)) : 0;
  return {facts.data_tokens, pretrained ? pretrained->weight_bytes : own_bytes, pretrained && pretrained->hub};
}

ProjectPlan Draft::plan() const {
  ProjectPlan planned = plan_project(settings, plan_facts());
  planned.too_long = too_long;
  planned.fitting_context = fitting_context;
  planned.prompts = facts.prompts.count;
  return planned;
}

Draft draft_project(NewProject request, const CreationMonitor& monitor) {
  {
    // Staging refuses a folder that is taken.
    const StagedFolder trial(request.folder);
  }
  request.settings.insert(request.settings.begin(), {"name", name_of_folder(request.folder)});
  Draft draft{.request = request, .corpus = {.read_options = request.read_options}};
  choose_model(draft, monitor);
  // A wrong setting is refused before any data is read.
  draft.recompute_settings();
  choose_data(draft, monitor);

  if (draft.settings.method->preparation().has_prompts()) {
    draft_prompts(draft, monitor.stop);
    return draft;
  }
  draft.corpus.context = 0;
  const CorpusReport sample = estimate_corpus(draft.corpus, monitor.stop);
  take_data_facts(draft.facts, sample, sample.tokens / (draft.learns_tokenizer ? assumed_bytes_per_token : 1));
  draft.recompute_settings();
  count_too_long(draft, sample, monitor.stop);
  return draft;
}

}  // namespace lullwork
