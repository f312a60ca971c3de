#include "core/owner/draft.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/models/presets.h"
#include "core/owner/model_tokenizer.h"
#include "core/owner/project_folder.h"
#include "core/tokenizer/chat_template.h"

namespace lullwork {
namespace {

// For the plan alone, before a tokenizer has been learnt.
constexpr int64_t assumed_bytes_per_token = 4;

std::string name_of_folder(const Path& given) {
  Path folder = std::filesystem::absolute(given.empty() ? "." : given).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  return printable(folder.filename().string().substr(0, 64));
}

// A preset's name wins over a folder of that name, which "./NAME" still reaches.
bool is_preset(const std::string& model) {
  if (std::ranges::count(presets(), model, &Preset::name) > 0) return true;
  return !std::filesystem::exists(model) && model.find('/') == std::string::npos && !is_hub_name(model);
}

void choose_model(Draft& draft, const CreationWatch& watch) {
  const NewProject& request = draft.request;
  if (!is_preset(request.model)) {
    if (ProjectFolder::is_project(request.model)) {
      fail<UsageError>("{} is a project. Export it with lullwork export, and give that folder to --model.",
                       request.model);
    }
    if (!request.tokenizer.empty())
      fail<UsageError>("A pretrained model keeps its own tokenizer. Leave out --tokenizer.");
    const PretrainedModel& model = draft.pretrained.emplace(find_pretrained(request.model, watch.of_download()));
    draft.corpus.tokenizer = Tokenizer::from_folder(model.folder, request.chat_template);
    require_room_for(draft.corpus.tokenizer, model.shape);
    return;
  }
  const bool preset_learns = find_preset(request.model).shape.vocabulary > Tokenizer::of_bytes().size();
  draft.learns_tokenizer = request.tokenizer == "learn" || (request.tokenizer.empty() && preset_learns);
  if (!request.chat_template.empty() && std::ranges::count(chat_template_names(), request.chat_template) == 0) {
    fail<UsageError>("There is no chat template \"{}\". Choose one of: {}.", printable(request.chat_template),
                     joined(chat_template_names(), ", "));
  }
  if (draft.learns_tokenizer) return;
  if (!request.tokenizer.empty() && request.tokenizer != "bytes") {
    draft.corpus.tokenizer = tokenizer_named(request.tokenizer, request.chat_template, watch.of_download());
  } else if (!request.chat_template.empty() && request.chat_template != "plain") {
    fail<UsageError>("A model that reads bytes has only the chat template \"plain\". Add --tokenizer for another.");
  }
}

}  // namespace

CorpusWatch CreationWatch::of_corpus(const std::string& stage) const {
  const auto report = [this, stage](double done) {
    if (stop.stop_requested()) throw Stopped();
    progress(stage, done);
  };
  return {report, stop};
}

DownloadWatch CreationWatch::of_download() const {
  const auto report = [this](const std::string& file, int64_t done, int64_t bytes) {
    // The small files are there before a bar could be read.
    if (bytes > 10'000'000) progress("Fetching " + file, static_cast<double>(done) / static_cast<double>(bytes));
  };
  return {report, stop};
}

void Draft::settle() {
  settings = pretrained
                 ? fine_tuning_settings(pretrained->name, pretrained->shape, facts, request.settings)
                 : preset_settings(request.model, learns_tokenizer ? 0 : corpus.tokenizer.size(), request.settings);
  settings.model.separate_documents = pretrained || facts.conversation_tokens > 0;
  corpus.context = settings.model.context;
}

ProjectPlan Draft::plan() const {
  return plan_project(settings,
                      {facts.data_tokens, pretrained ? pretrained->weight_bytes : 0, pretrained && pretrained->hub});
}

Draft draft_project(NewProject request, const CreationWatch& watch) {
  {
    const StagedFolder trial(request.folder);
  }
  request.settings.insert(request.settings.begin(), {"name", name_of_folder(request.folder)});
  Draft draft{.request = request, .corpus = {request.data, request.held_out}};
  choose_model(draft, watch);
  // A wrong setting is refused before any data is read.
  draft.settle();

  draft.corpus.context = 0;
  const CorpusReport sample = estimate_corpus(draft.corpus, watch.stop);
  const int64_t tokens = sample.tokens / (draft.learns_tokenizer ? assumed_bytes_per_token : 1);
  draft.facts = {.data_tokens = tokens - std::min<int64_t>(1'000'000, tokens / 10),
                 .conversation_tokens = sample.conversations > 0 ? sample.long_conversation_tokens : 0,
                 .has_text = sample.kept > sample.conversations};
  draft.settle();
  return draft;
}

}  // namespace lullwork
