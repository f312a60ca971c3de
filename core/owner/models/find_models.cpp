#include "core/owner/models/find_models.h"

#include "core/models/merging/merging.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {

ModelShape without_adapter(ModelShape shape) {
  shape.adapter = {};
  shape.stated_positions = shape.positions();
  return shape;
}

std::string identity_of(const std::vector<Hash>& hashes) {
  std::string identity;
  for (const Hash& hash : hashes) identity += (identity.empty() ? "" : " ") + hash.hex();
  return identity;
}

// `weights` is called only when the source is opened, since the project may go on training until then.
WeightSource source_in(const ProjectFolder& project, std::string name, std::string identity,
                       const std::function<std::vector<Hash>()>& weights) {
  const ProjectSettings& settings = project.settings();
  const auto open = [project, weights](const DownloadMonitor& /*monitor*/) {
    std::vector<Path> files;
    for (const std::vector<Hash>& hashes : {weights(), project.data().base}) {
      for (const Hash& hash : hashes) files.push_back(project.verified_blob(hash));
    }
    return open_trained(project.settings().model, files.front(), {files.begin() + 1, files.end()});
  };
  return {.name = std::move(name),
          .identity = std::move(identity),
          .licence = settings.about.licence.empty() ? project.data().base_licence : settings.about.licence,
          .shape = without_adapter(settings.model),
          .tokenizer_folder = ProjectFolder::tokenizer_in(project.path()),
          .preset = project.data().preset,
          .open = open};
}

// Returns the model that the project started from. A fresh adapter changes nothing, whatever its seed, so the frozen
// base alone identifies such a model.
WeightSource initial_model_of(const ProjectFolder& project) {
  const PreparedData& data = project.data();
  const std::string& name = project.settings().base_model;
  return source_in(project, name.empty() ? "random weights" : name,
                   data.base.empty() ? data.first_weights.hex() : identity_of(data.base),
                   [first = data.first_weights] { return std::vector{first}; });
}

FoundModels models_of_experts(const Path& folder) {
  const auto set = std::make_shared<const ExpertSet>(open_experts(folder));
  FoundModels found;
  if (ProjectFolder::is_project(folder)) found.base = initial_model_of(ProjectFolder(folder));
  WeightSource source = found.base.value_or(
      WeightSource{.shape = without_adapter(set->shape), .tokenizer_folder = set->tokenizer_folder});
  if (!found.base && set->shape.has_adapter()) {
    found.base = source;
    found.base->identity = (set->tokenizer_folder / "base").string();
    found.base->open = [set](const DownloadMonitor& /*monitor*/) -> TensorMaker {
      return [files = std::make_shared<MappedWeights>(set->shape, set->base)](const std::string& name) {
        return files->take(name);
      };
    };
    found.base->name = "the base of " + set->name;
  }
  for (const Path& file : set->experts) {
    source.name = formatted("{} expert {}", set->name, found.models.size() + 1);
    source.identity = file.string();
    source.open = [set, file](const DownloadMonitor& /*monitor*/) { return open_trained(set->shape, file, set->base); };
    found.models.push_back(source);
  }
  return found;
}

WeightSource base_named_by(const PeftAdapter& adapter, const DownloadMonitor& monitor) {
  const char* const remedy = "Name its base model with --base, or for a project with --model.";
  if (adapter.base().empty()) fail("The adapter {} does not say what it adapts. {}", adapter.folder().string(), remedy);
  const bool is_pinned = !adapter.base_revision().empty() && !std::filesystem::exists(adapter.base());
  try {
    return source_of(find_pretrained(adapter.base() + (is_pinned ? "@" + adapter.base_revision() : ""), monitor));
  } catch (const Error& error) {
    fail("The adapter {} names a base model that cannot be found. {} {}", adapter.folder().string(), error.what(),
         remedy);
  }
}

FoundModels models_named(const std::string& name, const std::optional<WeightSource>& base,
                         const DownloadMonitor& monitor) {
  if (has_experts(name)) return models_of_experts(name);
  if (ProjectFolder::is_project(name)) {
    const ProjectFolder project(name);
    return {{source_in(project, project.settings().name, identity_of(project.parts_in(BestRound{})),
                       [project] { return project.parts_in(BestRound{}); })},
            initial_model_of(project)};
  }
  if (!PeftAdapter::exists_in(name)) return {{source_of(find_pretrained(name, monitor))}};
  const PeftAdapter adapter(name);
  const WeightSource under = base ? *base : base_named_by(adapter, monitor);
  return {{with_peft_adapter(under, adapter)}, under};
}

}  // namespace

FoundModels find_models(const std::vector<std::string>& names, const std::optional<WeightSource>& base,
                        const DownloadMonitor& monitor) {
  FoundModels all;
  for (const std::string& name : names) {
    const FoundModels found = models_named(name, base, monitor);
    if (all.models.empty()) all.base = found.base;
    if (!found.base || (all.base && all.base->identity != found.base->identity)) all.base.reset();
    all.models.insert(all.models.end(), found.models.begin(), found.models.end());
  }
  if (base) all.base = base;
  if (all.models.empty()) return all;
  if (all.base) all.models.push_back(*all.base);
  all.models = made_mergeable(all.models);
  if (all.base) {
    all.base = std::move(all.models.back());
    all.models.pop_back();
  }
  return all;
}

WeightSource find_one_model(const std::string& name, const DownloadMonitor& monitor) {
  const std::vector<WeightSource> models = models_named(name, std::nullopt, monitor).models;
  if (models.size() == 1) return models.front();
  WeightSource average = average_of(models);
  average.name = formatted("the average of the experts of {}", open_experts(name).name);
  return average;
}

}  // namespace lullwork
