#include "core/models/import/pretrained.h"

#include <algorithm>

#include "core/hub/hub_cache.h"
#include "core/models/import/model_contents.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view cache_prefix = "models--";

// Runs the work, and puts the model's name into any error. The error keeps its class.
template <class Work>
auto with_model_in_errors(const std::string& model, const Work& work) {
  const auto say = [&](const std::exception& error) {
    return formatted("Cannot use the model {}. {}", printable(model), error.what());
  };
  try {
    return work();
  } catch (const NewerFormat& error) {
    throw NewerFormat(say(error));
  } catch (const NetworkError& error) {
    throw NetworkError(say(error));
  } catch (const Error& error) {
    throw Error(say(error));
  } catch (const fs::filesystem_error& error) {
    throw Error(say(error));
  }
}

bool is_cached_repository(const Path& folder) {
  return folder.filename().string().starts_with(cache_prefix) && fs::is_directory(folder / "snapshots");
}

Path current_snapshot(const Path& repository) {
  if (const std::optional<Path> main = snapshot_in(repository, "main")) return *main;
  const std::vector<Path> all(fs::directory_iterator(repository / "snapshots"), {});
  if (all.size() != 1) fail("It holds {} commits, and none is main. Name a folder in its snapshots.", all.size());
  return all.front();
}

// Returns nothing if the text names no folder, and so should be looked for on the hub.
std::optional<Path> local_folder(const std::string& text) {
  std::error_code absent;
  if (fs::is_directory(text, absent)) {
    const Path folder = fs::canonical(text);
    return is_cached_repository(folder) ? current_snapshot(folder) : folder;
  }
  if (!fs::exists(text, absent)) return std::nullopt;
  if (lower_case(text).ends_with(".gguf")) refuse_gguf();
  fail("It is a file. Name the folder that holds the model's config.json.");
}

HubName hub_name(const std::string& text) {
  const std::optional<HubName> name = parse_hub_name(text);
  if (!name)
    fail("There is no such folder, and a name on the hub has the form OWNER/NAME, as in openai-community/gpt2.");
  return *name;
}

std::string name_of_folder(const Path& folder) {
  const Path repository = folder.parent_path().parent_path();
  if (!is_cached_repository(repository)) return folder.filename().string();
  std::string name = repository.filename().string().substr(cache_prefix.size());
  if (const size_t joint = name.find("--"); joint != std::string::npos) name.replace(joint, 2, "/");
  return name;
}

PretrainedModel from_folder(const Path& folder) {
  const ModelFiles files = files_in(folder);
  const ModelContents contents = read_contents(files);
  PretrainedModel model{.name = name_of_folder(folder), .licence = licence_of(files), .folder = folder};
  for (const std::string& name : contents.weight_names) {
    model.weight_bytes += size_or_zero(model.weight_files.emplace_back(folder / name));
  }
  model.shape = check_weights(contents.shape, model.weight_files);
  fetch_tokenizer(files);
  return model;
}

PretrainedModel from_hub(const HubName& name, const DownloadMonitor& monitor) {
  CachedCommit commit(name, monitor);
  const ModelFiles files = commit.files();
  const ModelContents contents = read_contents(files);
  PretrainedModel model{
      .name = name.repository, .licence = commit.listing().licence, .folder = commit.folder(), .shape = contents.shape};
  for (const std::string& file : contents.weight_names) {
    model.weight_files.push_back(commit.path_of(file));
    model.weight_bytes += commit.describe(file).bytes;
  }
  if (!std::ranges::all_of(model.weight_files, [](const Path& file) { return fs::exists(file); })) {
    std::map<std::string, std::string> headers;
    for (const std::string& file : contents.weight_names) headers[file] = commit.header_of(file);
    check_headers(model.shape, headers);
  }
  fetch_tokenizer(files);
  if (model.licence.empty()) model.licence = commit.card_licence();
  model.hub = commit.source(contents.weight_names);
  commit.save_listing();
  return model;
}

void download_weights(PretrainedModel& model, const DownloadMonitor& monitor) {
  CachedCommit commit(model.folder, monitor);
  const std::vector<std::string> names = read_contents(commit.files()).weight_names;
  std::vector<Path> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back(commit.fetch_large(name));
  model.weight_files = std::move(files);
  if (!model.hub) model.hub = commit.source(names);
}

}  // namespace

PretrainedModel find_pretrained(const std::string& folder_or_name, const DownloadMonitor& monitor) {
  return with_model_in_errors(folder_or_name, [&] {
    const std::optional<Path> folder = local_folder(folder_or_name);
    return folder ? from_folder(*folder) : from_hub(hub_name(folder_or_name), monitor);
  });
}

Path find_tokenizer(const std::string& folder_or_name, const DownloadMonitor& monitor) {
  return with_model_in_errors(folder_or_name, [&] {
    if (const std::optional<Path> folder = local_folder(folder_or_name)) {
      fetch_tokenizer(files_in(*folder));
      return *folder;
    }
    CachedCommit commit(hub_name(folder_or_name), monitor);
    fetch_tokenizer(commit.files());
    commit.save_listing();
    return commit.folder();
  });
}

void fetch_weights(PretrainedModel& model, const DownloadMonitor& monitor) {
  with_model_in_errors(model.name, [&] {
    if (CachedCommit::is_cached_commit(model.folder)) download_weights(model, monitor);
    model.shape = check_weights(model.shape, model.weight_files);
  });
}

}  // namespace lullwork
