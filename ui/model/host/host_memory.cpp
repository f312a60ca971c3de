#include "ui/model/host/host_memory.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"

namespace lullwork {
namespace {

constexpr int format_version = 1;
constexpr size_t max_text_bytes = 200'000;
constexpr size_t max_items = 10'000'000;

using Names = std::array<const char*, 3>;
constexpr Names reach_names = {"this_pc", "this_network", "anybody"};
constexpr Names way_names = {"router", "tunnel", "proxy"};
constexpr Names source_names = {"preset", "hub", "folder"};

template <class Kind>
const char* name_in(const Names& names, Kind value) {
  return names.at(static_cast<size_t>(value));
}

template <class Kind>
Kind named_field(const Json& json, const char* key, const Names& names) {
  const std::string name = text_field(json, key);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail("Its {} cannot be \"{}\".", key, printable(name));
  return static_cast<Kind>(found - names.begin());
}

uint16_t port_field(const Json& json) { return static_cast<uint16_t>(integer_field(json, "port", 0, 65535)); }

ProjectForm read_form(const Json& json) {
  const auto text = [&](const char* key) { return text_field(json, key, max_text_bytes); };
  ProjectForm form{.name = text("name"),
                   .owner = text("owner"),
                   .description = text("description"),
                   .licence = text("licence"),
                   .source = named_field<ModelSource>(json, "source", source_names),
                   .model = text("model"),
                   .method = text("method"),
                   .chat_template = text("chat_template"),
                   .tokens = integer_field(json, "tokens"),
                   .volunteers = integer_field(json, "volunteers"),
                   .uplink_mbit = number_field(json, "uplink_mbit", 0, 1e9),
                   .parent = text("parent"),
                   .port = port_field(json)};
  if (has_field(json, "fields")) form.fields = text("fields");
  if (has_field(json, "encoding")) form.encoding = text("encoding");
  for (const Json& path : array_field(json, "data", max_items))
    form.data.emplace_back(as_text(path, "data", max_text_bytes));
  return form;
}

Json form_to_json(const ProjectForm& form) {
  Json data = Json::array();
  for (const Path& path : form.data) data.push_back(path.string());
  return {{"name", form.name},
          {"owner", form.owner},
          {"description", form.description},
          {"licence", form.licence},
          {"data", data},
          {"source", name_in(source_names, form.source)},
          {"model", form.model},
          {"method", form.method},
          {"chat_template", form.chat_template},
          {"tokens", form.tokens},
          {"volunteers", form.volunteers},
          {"uplink_mbit", form.uplink_mbit},
          {"parent", form.parent.string()},
          {"port", form.port},
          {"fields", form.fields},
          {"encoding", form.encoding}};
}

}  // namespace

HostMemory read_host_memory(const Path& file) {
  const Json json = parse_json_object(read_file(file), "list of hosted projects");
  require_version("list of hosted projects", integer_field(json, "version"), format_version);
  HostMemory memory;
  for (const Json& each : array_field(json, "projects", max_items)) {
    memory.projects.push_back({text_field(each, "folder", max_text_bytes), port_field(each),
                               named_field<Reach>(each, "reach", reach_names), named_field<Way>(each, "way", way_names),
                               text_field(each, "address", max_text_bytes)});
  }
  memory.open = bool_field(json, "open") && !memory.projects.empty();
  memory.serving = bool_field(json, "serving") && memory.open;
  if (has_field(json, "unfinished")) memory.unfinished = read_form(object_field(json, "unfinished"));
  return memory;
}

void write_host_memory(const Path& file, const HostMemory& memory) {
  Json projects = Json::array();
  for (const Hosting& each : memory.projects) {
    projects.push_back({{"folder", each.folder.string()},
                        {"port", each.port},
                        {"reach", name_in(reach_names, each.reach)},
                        {"way", name_in(way_names, each.way)},
                        {"address", each.address}});
  }
  Json json = {{"version", format_version}, {"projects", projects}, {"open", memory.open}, {"serving", memory.serving}};
  if (memory.unfinished) json["unfinished"] = form_to_json(*memory.unfinished);
  write_file_durably(file, to_text(json, 2) + "\n");
}

}  // namespace lullwork
