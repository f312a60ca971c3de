#include "core/volunteer/history/finished_projects.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/files/durable_files.h"
#include "core/crypto/base64.h"
#include "core/protocol/icon.h"

namespace lullwork {
namespace {

constexpr int finished_version = 1;
constexpr std::string_view finished_noun = "record of a finished project";

std::string finished_to_text(const FinishedProject& record) {
  return to_text({{"version", finished_version},
                  {"key", record.key},
                  {"status", status_to_json(record.status)},
                  {"day", record.day},
                  {"tokens", record.tokens},
                  {"rank", record.rank},
                  {"ranked", record.ranked},
                  {"icon", to_base64(record.icon)},
                  {"practice", record.practice},
                  {"model_is_settled", record.model_is_settled}});
}

FinishedProject finished_from_text(const std::string& text) {
  const Json json = parse_json_object(text, finished_noun);
  require_version(finished_noun, integer_field(json, "version"), finished_version);
  return {key_field(json, "key"),
          status_from_json(object_field(json, "status")),
          text_field(json, "day"),
          integer_field(json, "tokens"),
          integer_field(json, "rank"),
          integer_field(json, "ranked"),
          from_base64(text_field(json, "icon", 2 * max_icon_bytes)),
          bool_field(json, "practice"),
          bool_field(json, "model_is_settled")};
}

}  // namespace

std::optional<double> FinishedProject::share() const {
  if (!status.finished() || status.credited_tokens == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(tokens) / static_cast<double>(status.credited_tokens));
}

FinishedProjects::FinishedProjects(Path folder, const Log& log) : folder_(std::move(folder)) {
  std::error_code absent;
  for (const Path& file : std::filesystem::directory_iterator(folder_, absent)) {
    if (file.extension() != ".json") continue;
    try {
      const auto record = std::make_shared<const FinishedProject>(finished_from_text(read_file(file)));
      replace(record->key, record);
    } catch (const Error& error) {
      unreadable_.insert(file);
      log(formatted("Cannot use {}. {}", file.string(), error.what()));
    }
  }
}

std::vector<std::shared_ptr<const FinishedProject>> FinishedProjects::all() const {
  const std::scoped_lock lock(mutex_);
  return records_;
}

std::shared_ptr<const FinishedProject> FinishedProjects::find(const PublicKey& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(records_, key, &FinishedProject::key);
  return found == records_.end() ? nullptr : *found;
}

void FinishedProjects::save(FinishedProject record) {
  // Every request changes the project's traffic, which is no reason to write.
  record.status.bytes_up = record.status.bytes_down = 0;
  const PublicKey key = record.key;
  const std::string text = finished_to_text(record);
  if (const auto known = find(key); known && finished_to_text(*known) == text) return;
  make_folder(folder_);
  if (!unreadable_.contains(file_of(key))) write_file_durably(file_of(key), text);
  replace(key, std::make_shared<const FinishedProject>(std::move(record)));
}

void FinishedProjects::remove(const PublicKey& key) {
  std::filesystem::remove(file_of(key));
  replace(key, nullptr);
}

void FinishedProjects::replace(const PublicKey& key, const std::shared_ptr<const FinishedProject>& record) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(records_, [&](const auto& known) { return known->key == key; });
  if (record) records_.insert(std::ranges::upper_bound(records_, record->day, {}, &FinishedProject::day), record);
}

}  // namespace lullwork
