#include "core/protocol/messages/hub_source.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_json.h"
#include "core/protocol/messages/payloads.h"

namespace lullwork {
namespace {

bool is_hub_name_character(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         std::string_view("-_./").find(letter) != std::string_view::npos;
}

std::string hub_name_field(const Json& json, const char* key, int64_t max_slashes) {
  std::string name = text_field(json, key);
  if (name.empty() || !std::ranges::all_of(name, is_hub_name_character) ||
      std::ranges::count(name, '/') > max_slashes || name.front() == '/' || name.find("..") != std::string::npos) {
    fail("\"{}\" is not the {} of a model on the hub.", printable(name), key);
  }
  return name;
}

}  // namespace

Json hub_source_to_json(const HubSource& source) {
  Json files = Json::array();
  for (const HubSource::File& file : source.files)
    files.push_back({{"name", file.name}, {"blob", blob_to_json(file.blob)}});
  return {{"repository", source.repository},
          {"revision", source.revision},
          {"files", files},
          {"snapshot", source.snapshot}};
}

HubSource hub_source_from_json(const Json& json) {
  HubSource source{.repository = hub_name_field(json, "repository", 1),
                   .revision = hex_field(json, "revision", 20),
                   .snapshot = optional_hash_field(json, "snapshot")};
  for (const Json& file : array_field(json, "files", 4096)) {
    source.files.push_back({hub_name_field(file, "name", 0), blob_from_json(object_field(file, "blob"))});
  }
  return source;
}

}  // namespace lullwork
