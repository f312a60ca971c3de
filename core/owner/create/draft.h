// What an owner asks for, and the project that it would make. Drafting takes seconds, and writes no project.
#pragma once

#include "core/corpus/prepare.h"
#include "core/models/merging/weight_source.h"
#include "core/owner/create/project_plan.h"
#include "core/owner/create/sized_settings.h"

namespace lullwork {

struct NewProject {
  Path folder;
  std::vector<Path> data;
  // Without any, about a tenth of the data is held out.
  std::vector<Path> held_out;
  // A preset, as NAME or preset:NAME; a project folder, a Hugging Face folder or a hub name.
  std::string model = "preset:nano";
  // For a preset: "bytes", "learn", or a folder or hub name that has one. Empty is the preset's own choice.
  std::string tokenizer;
  // Empty is the tokenizer's own.
  std::string chat_template;
  Overrides settings;
  // The models that `mixture` or `evolve` joins.
  std::vector<std::string> parents;
  ReadOptions reading = {};
};

// The preset that this name of a model stands for, if any. It need not exist. Throws UsageError if a folder that holds
// a model has the name of a preset, and says how to write each.
std::optional<std::string> preset_named(const std::string& model);
// For commands that need trained weights. Refuses a preset, and a name that could mean one.
void refuse_preset(const std::string& model);

struct CreationWatch {
  // The stage is in words, such as "Reading the data", and `done` is its share from 0 to 1.
  std::function<void(const std::string& stage, double done)> progress = [](const std::string&, double) {};
  std::stop_token stop;

  // Each throws Stopped once that is asked. This must outlive them.
  CorpusWatch of_corpus(const std::string& stage) const;
  DownloadWatch of_download() const;
};

struct Draft {
  NewProject request;
  // With neither of these two, the model is a preset.
  std::optional<PretrainedModel> pretrained;
  // A project's model; or for a search the base, and for a mixture any of the parents.
  std::optional<WeightSource> source;
  std::vector<WeightSource> parents;
  // Its tokenizer reads bytes while the real one is still to be learnt.
  CorpusSource corpus;
  bool learns_tokenizer = false;
  // From a sample of the data.
  FineTuningFacts facts;
  // Conversations that the context shortens or drops, and the context that all would fit.
  int64_t too_long = 0;
  int64_t fitting_context = 0;
  ProjectSettings settings;

  bool is_trained() const { return pretrained || source; }
  // Its name, shape and tokenizer, if it is trained.
  WeightSource origin() const;
  // Works out the settings again, after the tokenizer or the facts have changed.
  void settle();
  ProjectPlan plan() const;
};

// The part of the facts that a report on the data gives, if its context was unlimited.
void take_data_facts(FineTuningFacts& facts, const CorpusReport& report, int64_t tokens);

// Refuses a folder that is taken, and whatever else is wrong with the request.
Draft draft_project(NewProject request, const CreationWatch& watch = {});

}  // namespace lullwork
