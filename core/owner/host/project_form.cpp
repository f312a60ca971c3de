#include "core/owner/host/project_form.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/text/translation.h"
#include "core/corpus/check_corpus.h"
#include "core/corpus/report_text.h"
#include "core/methods/catalogue.h"
#include "core/owner/create/draft.h"

namespace lullwork {
namespace {

// An unfinished project has no folder yet, so the same form leads to the same name again.
Path free_folder(const Path& parent, const std::string& name) {
  Path folder = parent / name;
  std::error_code unreadable;
  for (int number = 2; std::filesystem::exists(folder, unreadable); ++number)
    folder = parent / formatted("{}-{}", name, number);
  return folder;
}

Overrides about_settings(const ProjectForm& form) {
  return {{"name", form.name}, {"owner", form.owner}, {"description", form.description}, {"licence", form.licence}};
}

ReadOptions read_options_of(const ProjectForm& form) {
  ReadOptions options;
  for (const auto part : std::views::split(form.fields, ',')) {
    const std::string_view field(part.begin(), part.end());
    if (!trimmed(field).empty()) options.add_field(field);
  }
  options.set_encoding(form.encoding);
  return options;
}

// The form says which kind of model it means, so a preset and a folder of one name are never confused.
std::string model_name_of(const ProjectForm& form) {
  if (form.source == ModelSource::preset) return "preset:" + form.model;
  return form.source == ModelSource::folder ? std::filesystem::absolute(form.model).string() : form.model;
}

NewProject request_of(const ProjectForm& form, const std::string& folder_name) {
  NewProject request{.folder = free_folder(form.parent, folder_name),
                     .data = form.data,
                     .model = model_name_of(form),
                     .chat_template = form.chat_template,
                     .settings = about_settings(form),
                     .read_options = read_options_of(form)};
  if (!form.method.empty()) request.settings.emplace_back("method", form.method);
  if (form.tokens > 0) request.settings.emplace_back("tokens", std::to_string(form.tokens));
  if (form.volunteers > 0) request.settings.emplace_back("volunteers", std::to_string(form.volunteers));
  if (form.uplink_mbit > 0) request.settings.emplace_back("server.uplink_mbit", formatted("{}", form.uplink_mbit));
  return request;
}

void require_creatable(const Path& folder) { const StagedFolder trial(folder); }

bool fails_with(const std::function<void()>& attempt, std::string_view message) {
  try {
    attempt();
    return false;
  } catch (const Error& error) {
    return message.find(error.what()) != std::string_view::npos;
  }
}

// A draft's error does not say which section caused it, so each section is tried alone.
FormSection section_at_fault(const ProjectForm& form, std::string_view message, const std::stop_token& stop) {
  const auto try_about = [&] {
    ProjectSettings settings;
    for (const auto& [key, value] : about_settings(form)) find_setting(settings, key).set_from_text(value);
  };
  const auto try_data = [&] {
    estimate_corpus(
        {.data = local_paths(find_data(form.data, {}, {.stop = stop})), .read_options = read_options_of(form)}, stop);
  };
  if (fails_with(try_about, message)) return FormSection::about;
  return fails_with(try_data, message) ? FormSection::data : FormSection::model;
}

// The duration is nearly proportional to the tokens, but the rounds are sized anew for each guess.
void fit_to_duration(Draft& draft, int64_t seconds) {
  constexpr int guesses = 5;
  draft.request.settings.emplace_back("tokens", "");
  for (int guess = 0; guess < guesses; ++guess) {
    const ProjectPlan plan = draft.plan();
    const double tokens = static_cast<double>(plan.target_tokens) * static_cast<double>(seconds) / plan.crowd_seconds;
    draft.request.settings.back().second = std::to_string(std::llround(std::clamp(tokens, 1.0, 1e13)));
    draft.recompute_settings();
  }
}

ProjectReview review_of(const Draft& draft, const CreationMonitor& monitor) {
  CorpusSource corpus = draft.corpus;
  // A length in bytes says little about what will fit in a row of tokens.
  if (draft.learns_tokenizer) corpus.context = 0;
  const CorpusReport report = check_corpus(corpus, monitor.observer_for(translate("host", "Checking the data").text()));
  const ProjectPlan plan = draft.plan();
  return {
      .kept = report.kept,
      .dropped = report.dropped,
      .tokens = report.tokens,
      .counted_in_bytes = draft.learns_tokenizer,
      .passes = static_cast<double>(plan.target_tokens) / std::max(1.0, static_cast<double>(draft.facts.data_tokens)),
      .report = describe(report),
      .sample = describe_sample(report),
      .plan = plan,
      .plan_lines = describe(plan),
      .folder = draft.request.folder};
}

}  // namespace

std::vector<ModelSuggestion> suggestions_for(Goal goal) {
  const std::string method = goal == Goal::reason ? "grpo" : default_fine_tuning_method()->name();
  const std::string tuning = goal == Goal::write ? "" : "-Instruct";
  const ModelSuggestion small{
      translate("host", "Small: SmolLM2, 135 million weights").text(),
      translate("host", "It knows English already, and fits any GPU. The download is 0.3 GB.").text(), ModelSource::hub,
      "HuggingFaceTB/SmolLM2-135M" + tuning, method};
  const ModelSuggestion medium{
      translate("host", "Medium: Qwen2.5, 500 million weights").text(),
      translate("host",
                "It is cleverer, knows many languages, and takes about four times as long. The download is 1 GB.")
          .text(),
      ModelSource::hub, "Qwen/Qwen2.5-0.5B" + tuning, method};
  // A model learns from rewards only once it gets some answers right.
  if (goal == Goal::reason) return {medium, small};
  return {
      small,
      medium,
      {translate("host", "Tiny: a new model that knows nothing").text(),
       translate("host", "It needs no download and learns in minutes, even on a CPU, but it only imitates your data.")
           .text(),
       ModelSource::preset, "nano", ""}};
}

std::vector<MethodChoice> method_choices(ModelSource source) {
  const bool is_preset = source == ModelSource::preset;
  const AnyMethodSpec first = is_preset ? default_method() : default_fine_tuning_method();
  // A preset's default has no key, so that a form which then changes its source gets the other default.
  std::vector<MethodChoice> choices = {{is_preset ? "" : first->name(), first->summary()}};
  for (const AnyMethodSpec& method : all_methods()) {
    if (method->name() == first->name() || (is_preset && method->traits().needs_trained_model)) continue;
    choices.push_back({method->name(), method->summary()});
  }
  return choices;
}

FormCheck check_form(const ProjectForm& form, const std::string& folder_name, const CreationMonitor& monitor) {
  // An error belongs to this section. It is absent during the drafting, which reads every section.
  std::optional<FormSection> section = FormSection::data;
  try {
    read_options_of(form);
    section = FormSection::options;
    const NewProject request = request_of(form, folder_name);
    require_creatable(request.folder);
    section.reset();
    const auto draft = std::make_shared<Draft>(draft_project(request, monitor));
    if (form.seconds > 0 && form.tokens == 0) fit_to_duration(*draft, form.seconds);
    section = FormSection::data;
    return CheckedForm{draft, review_of(*draft, monitor)};
  } catch (const Error& error) {
    return FormError{section ? *section : section_at_fault(form, error.what(), monitor.stop), error.what()};
  }
}

}  // namespace lullwork
