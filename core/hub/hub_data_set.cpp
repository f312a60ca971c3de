#include "core/hub/hub_data_set.h"

#include <algorithm>

#include "core/base/files/durable_files.h"
#include "core/crypto/sha256.h"
#include "core/hub/data_set_splits.h"
#include "core/hub/hub_cache.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view data_set_scheme = "hf://datasets/";

struct DataSetAddress {
  HubName name;
  std::string path;
  std::string configuration;
  std::string split;
};

// Removes and returns the text before the first such character, and removes that character too.
std::string take_part(std::string& text, char end) {
  std::string part = text.substr(0, text.find(end));
  text.erase(0, part.size() + 1);
  return part;
}

DataSetAddress parse_data_set_address(const std::string& address) {
  std::string query = address.starts_with(data_set_scheme) ? address.substr(data_set_scheme.size()) : "";
  std::string path = take_part(query, '?');
  const std::string owner = take_part(path, '/');
  std::string repository = take_part(path, '/');
  // As in the hub's own client, a revision's slashes are escaped, but for those of these two kinds.
  if (repository.ends_with("@refs") && (path.starts_with("convert/") || path.starts_with("pr/"))) {
    repository += "/" + take_part(path, '/');
    repository += "/" + take_part(path, '/');
  }
  for (size_t i = repository.find("%2F"); i != std::string::npos; i = repository.find("%2F"))
    repository.replace(i, 3, "/");
  const std::optional<HubName> name = parse_hub_name(owner + "/" + repository);
  if (!name)
    fail<UsageError>("An address has the form hf://datasets/OWNER/NAME, as in hf://datasets/openai/gsm8k?config=main.");
  DataSetAddress parsed{{name->repository, name->revision, true}, std::string(trimmed(path, "/"))};
  while (!query.empty()) {
    std::string value = take_part(query, '&');
    const std::string key = take_part(value, '=');
    if ((key != "config" && key != "split") || value.empty())
      fail<UsageError>("After the ?, an address takes only config=NAME and split=NAME.");
    (key == "config" ? parsed.configuration : parsed.split) = value;
  }
  if (!parsed.path.empty() && !parsed.configuration.empty())
    fail<UsageError>("Name either a path or a configuration, and not both.");
  return parsed;
}

DataSetSplits splits_at(const DataSetAddress& address, const HubListing& listing) {
  std::vector<std::string> files;
  for (const auto& [file, info] : listing.files) {
    const bool is_wanted =
        address.path.empty() || file.starts_with(address.path + "/") || matches_glob(address.path, file);
    if (is_wanted && is_data_file(file)) files.push_back(file);
  }
  DataSetSplits splits =
      data_set_splits(files, address.path.empty() ? listing.configurations : "", address.configuration);
  std::erase_if(splits.files, [](const auto& split) { return split.second.empty(); });
  if (splits.files.empty()) {
    fail(
        "It has no Parquet, JSON, CSV or text file{}. Lullwork runs no loading script. The hub's own copy in Parquet "
        "may be at @refs/convert/parquet.",
        address.path.empty() ? "" : " at " + printable(address.path));
  }
  return splits;
}

// Maps the names of the folders "train" and "test" to their files.
std::map<std::string, std::vector<std::string>> chosen_files(const DataSetSplits& splits, const std::string& wanted) {
  const auto& all = splits.files;
  if (wanted.empty() && all.size() == 1) return {{"train", all.begin()->second}};
  const std::string main = wanted.empty() ? "train" : wanted;
  if (!all.contains(main)) {
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const auto& [name, files] : all) names.push_back(printable(name));
    fail("It has no split {}. Choose one with split=NAME after a ?: {}.", printable(main), joined(names, ", "));
  }
  std::map<std::string, std::vector<std::string>> chosen = {{"train", all.at(main)}};
  for (const char* held_out : {"validation", "test"}) {
    if (wanted.empty() && all.contains(held_out)) chosen.try_emplace("test", all.at(held_out));
  }
  return chosen;
}

void require_room(CachedCommit& commit, const std::map<std::string, std::vector<std::string>>& chosen) {
  int64_t missing = 0;
  for (const auto& [folder, files] : chosen) {
    for (const std::string& file : files) missing += fs::exists(commit.path_of(file)) ? 0 : commit.describe(file).bytes;
  }
  make_folder(commit.folder());
  if (const int64_t room = free_bytes_at(commit.folder()); missing > room) {
    fail("It needs {}, and {} has room for {}. Take a part of it, as in hf://datasets/{}/{}.", as_size(missing),
         commit.folder().string(), as_size(room), commit.listing().name.repository, chosen.at("train").front());
  }
}

void link_files(CachedCommit& commit, const std::map<std::string, std::vector<std::string>>& chosen,
                const Path& target) {
  require_room(commit, chosen);
  StagedFolder staged(target);
  for (const auto& [folder, files] : chosen) {
    for (const std::string& file : files) {
      const Path cached = fs::canonical(commit.fetch_large(file));
      const Path link = staged.path() / folder / file;
      make_folder(link.parent_path());
      std::error_code failed;
      fs::create_hard_link(cached, link, failed);
      // Hugging Face's cache may be on another disk.
      if (failed) fs::copy_file(cached, link, fs::copy_options::skip_existing);
    }
  }
  staged.commit();
}

HubDataSet fetch_data_set(const DataSetAddress& address, const DownloadMonitor& monitor) {
  CachedCommit commit(address.name, monitor);
  const HubName& pinned = commit.listing().name;
  const DataSetSplits splits = splits_at(address, commit.listing());
  std::vector<std::string> query;
  if (!splits.configuration.empty()) query.push_back("config=" + splits.configuration);
  if (!address.split.empty()) query.push_back("split=" + address.split);
  HubDataSet set{.repository = pinned.repository};
  set.pinned_address =
      formatted("{}{}@{}{}{}{}{}", data_set_scheme, pinned.repository, pinned.revision, address.path.empty() ? "" : "/",
                address.path, query.empty() ? "" : "?", joined(query, "&"));
  set.folder =
      commit.folder().parent_path().parent_path() / "selections" / sha256(set.pinned_address).hex().substr(0, 16);
  if (!fs::exists(set.folder)) link_files(commit, chosen_files(splits, address.split), set.folder);
  commit.save_listing();
  return set;
}

}  // namespace

bool is_hub_address(std::string_view text) { return text.starts_with("hf://"); }

HubDataSet fetch_hub_data_set(const std::string& address, const DownloadMonitor& monitor) {
  const auto say = [&](const Error& error) {
    return formatted("Cannot use the data set {}. {}", printable(address), error.what());
  };
  try {
    return fetch_data_set(parse_data_set_address(address), monitor);
  } catch (const UsageError& error) {
    throw UsageError(say(error));
  } catch (const Error& error) {
    throw Error(say(error));
  }
}

}  // namespace lullwork
