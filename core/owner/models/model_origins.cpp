#include "core/owner/models/model_origins.h"

#include <nlohmann/json.hpp>
#include <set>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/log.h"
#include "core/base/process/this_process.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

constexpr int64_t record_version = 1;
constexpr size_t max_projects = 10'000;
constexpr size_t max_path_bytes = 32'768;
// This file lies in a model's folder if the model's record could not be written.
constexpr const char* unrecorded_name = "origin-not-recorded.txt";
constexpr std::string_view unrecorded_text =
    "Lullwork could not record which projects trained this model, so it refuses to train the model further.\n"
    "Start from the project itself, or export the model again. If your new data has nothing in common with the\n"
    "data that trained the model, or somebody else made the model, delete this file.\n";

// Returns the place of the record for each weight file of a model, or of a set of experts. It is named by the file's
// hash.
std::vector<Path> records_of(const Path& folder, const Path& home) {
  std::vector<Path> records;
  for (auto entry = fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry.depth() > 0) entry.disable_recursion_pending();
    if (entry->path().extension() == ".safetensors" && entry->is_regular_file())
      records.push_back(home / "exports" / (describe_file(entry->path()).hash.hex() + ".json"));
  }
  return records;
}

std::set<std::string> projects_in(const Path& record) {
  if (size_or_zero(record) == 0) return {};
  const Json json = parse_json_object(read_file(record), "file " + record.string());
  require_version(record.string(), integer_field(json, "version"), record_version);
  std::set<std::string> projects;
  for (const Json& project : array_field(json, "projects", max_projects))
    projects.insert(as_text(project, "projects", max_path_bytes));
  return projects;
}

std::set<std::string> recorded_projects_of(const Path& folder) {
  if (fs::exists(folder / unrecorded_name)) {
    fail(
        "It was not recorded which projects trained {}, so a new project could measure its loss on text that the model "
        "has learnt. Start from the project itself, or export the model again. If your data is unrelated to the "
        "model's, delete {}.",
        folder.string(), (folder / unrecorded_name).string());
  }
  Path home;
  try {
    home = user_data_folder();
  } catch (const Error&) {
    // A service account may have no home, and so no records.
    return {};
  }
  std::set<std::string> projects;
  for (const Path& record : records_of(folder, home)) projects.merge(projects_in(record));
  return projects;
}

void mark_as_unrecorded(const Path& folder) {
  write_file_durably(folder / unrecorded_name, unrecorded_text);
  // Each expert of a set is a model of its own.
  for (const Path& part : fs::directory_iterator(folder)) {
    if (fs::is_directory(part)) write_file_durably(part / unrecorded_name, unrecorded_text);
  }
}

}  // namespace

std::vector<Path> ancestor_projects(const std::vector<std::string>& models) {
  std::set<std::string> parents;
  for (const std::string& model : models) {
    if (ProjectFolder::is_project(model)) {
      parents.insert(model);
    } else if (fs::is_directory(model)) {
      parents.merge(recorded_projects_of(model));
    }
  }
  std::set<Path> folders;
  for (const std::string& parent : parents) {
    if (!ProjectFolder::is_project(parent)) continue;
    folders.insert(fs::canonical(parent));
    const ProjectFolder project(parent);
    for (const Path& ancestor : project.data().ancestors) {
      if (ProjectFolder::is_project(ancestor)) folders.insert(ancestor);
    }
  }
  return {folders.begin(), folders.end()};
}

void record_origins(const Path& folder, const std::vector<std::string>& models) {
  try {
    const std::vector<Path> origins = ancestor_projects(models);
    if (origins.empty()) return;
    for (const Path& record : records_of(folder, user_data_folder())) {
      // Two projects can give the same file, for example one that holds only frozen weights.
      std::set<std::string> projects = projects_in(record);
      for (const Path& origin : origins) projects.insert(origin.string());
      make_folder(record.parent_path());
      write_file_durably(record, to_text({{"version", record_version}, {"projects", projects}}));
    }
  } catch (const Error& error) {
    // An owner whose own disk is full must still be able to export a model to another disk.
    mark_as_unrecorded(folder);
    log_to_stderr(
        formatted("To train this model further, start from its project, since its origin could not be recorded. {}",
                  error.what()));
  }
}

std::vector<Path> training_shards_of(const std::vector<Path>& projects) {
  std::vector<Path> files;
  for (const Path& folder : projects)
    std::ranges::move(ProjectFolder(folder).training_shards(), std::back_inserter(files));
  return files;
}

}  // namespace lullwork
