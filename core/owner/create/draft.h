// A Draft is the project that an owner's request would make. Drafting takes seconds, and writes no project.
#pragma once

#include "core/corpus/corpus_report.h"
#include "core/corpus/corpus_source.h"
#include "core/models/merging/weight_source.h"
#include "core/owner/create/data_paths.h"
#include "core/owner/create/project_plan.h"
#include "core/owner/create/sized_settings.h"

namespace lullwork {

struct NewProject {
  Path folder;
  // Each path of the data is a file, a folder or an hf:// address.
  std::vector<Path> data;
  // If no held-out data is named, about a tenth of the data is held out.
  std::vector<Path> held_out;
  // The model is a preset (as NAME or preset:NAME), a project folder, a Hugging Face folder or a hub name.
  std::string model = "preset:nano";
  // A preset's tokenizer is "bytes", "learn", or a folder or hub name that has one. If empty, the preset chooses.
  std::string tokenizer;
  // If this is empty, the tokenizer's own template is used.
  std::string chat_template;
  Overrides settings;
  // The method joins these models, if it takes parents.
  std::vector<std::string> parents;
  ReadOptions read_options = {};
  // If this is not empty, it has a weight for each path of the data.
  std::vector<double> weights = {};
};

// Returns the preset that this name of a model stands for, if any. The preset need not exist. Throws a UsageError that
// says how to name each if a folder that holds a model has the name of a preset.
std::optional<std::string> preset_named(const std::string& model);
// Commands that need trained weights call this. It refuses a preset, and a name that could mean one.
void refuse_preset(const std::string& model);

struct Draft {
  NewProject request;
  // If there is neither a pretrained model nor a source, the model is a preset.
  std::optional<PretrainedModel> pretrained;
  // The source is a project's model, the base of a merge, or the first parent of a mixture.
  std::optional<WeightSource> source;
  std::vector<WeightSource> parents;
  // The corpus has a tokenizer that reads bytes while the real one is still to be learnt.
  CorpusSource corpus;
  bool learns_tokenizer = false;
  // The facts come from a sample of the data.
  FineTuningFacts facts;
  // The context shortens or drops this many conversations, and a context of `fitting_context` would fit them all.
  int64_t too_long = 0;
  int64_t fitting_context = 0;
  ProjectSettings settings;
  // If the method has a reward, this says how it scores the data's own answers.
  std::string reward_note = {};
  // These describe the paths of the data, and then the held-out paths.
  std::vector<DataPath> paths = {};

  bool is_trained() const { return pretrained || source; }
  // Returns the name, shape and tokenizer of a trained model.
  WeightSource origin() const;
  // Call this after the request, the tokenizer or the facts have changed.
  void recompute_settings();
  PlanFacts plan_facts() const;
  ProjectPlan plan() const;
};

// Fills in the facts that follow from a report on the data. The report must have been made with an unlimited context.
void take_data_facts(FineTuningFacts& facts, const CorpusReport& report, int64_t tokens);

// Refuses a folder that is taken, and whatever else is wrong with the request.
Draft draft_project(NewProject request, const CreationMonitor& monitor = {});

}  // namespace lullwork
