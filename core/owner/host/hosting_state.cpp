#include "core/owner/host/hosting_state.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"

namespace lullwork {
namespace {

constexpr int hosting_state_version = 1;
constexpr size_t max_text_bytes = 200'000;
constexpr size_t max_items = 10'000'000;

template <NamedEnum Enum>
Enum named_field(const Json& json, const char* key) {
  const std::string name = text_field(json, key);
  const std::optional<Enum> value = enum_named<Enum>(name);
  if (!value) fail("Its {} cannot be \"{}\".", key, printable(name));
  return *value;
}

uint16_t port_field(const Json& json) { return static_cast<uint16_t>(integer_field(json, "port", 0, 65535)); }

ProjectForm read_form(const Json& json) {
  const auto text = [&](const char* key) { return text_field(json, key, max_text_bytes); };
  ProjectForm form{.name = text("name"),
                   .owner = text("owner"),
                   .description = text("description"),
                   .licence = text("licence"),
                   .source = named_field<ModelSource>(json, "source"),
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
  if (has_field(json, "seconds")) form.seconds = integer_field(json, "seconds");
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
          {"source", name_of(form.source)},
          {"model", form.model},
          {"method", form.method},
          {"chat_template", form.chat_template},
          {"tokens", form.tokens},
          {"volunteers", form.volunteers},
          {"uplink_mbit", form.uplink_mbit},
          {"parent", form.parent.string()},
          {"port", form.port},
          {"fields", form.fields},
          {"encoding", form.encoding},
          {"seconds", form.seconds}};
}

}  // namespace

HostingState read_hosting_state(const Path& file) {
  const Json json = parse_json_object(read_file(file), "list of hosted projects");
  require_version("list of hosted projects", integer_field(json, "version"), hosting_state_version);
  HostingState state;
  for (const Json& each : array_field(json, "projects", max_items)) {
    state.projects.push_back({text_field(each, "folder", max_text_bytes), port_field(each),
                              named_field<Reach>(each, "reach"), named_field<Ingress>(each, "way"),
                              text_field(each, "address", max_text_bytes)});
  }
  state.open = bool_field(json, "open") && !state.projects.empty();
  state.serving = bool_field(json, "serving") && state.open;
  if (has_field(json, "unfinished")) state.unfinished = read_form(object_field(json, "unfinished"));
  return state;
}

void write_hosting_state(const Path& file, const HostingState& state) {
  Json projects = Json::array();
  for (const HostingConfig& each : state.projects) {
    projects.push_back({{"folder", each.folder.string()},
                        {"port", each.port},
                        {"reach", name_of(each.reach)},
                        {"way", name_of(each.ingress)},
                        {"address", each.address}});
  }
  Json json = {
      {"version", hosting_state_version}, {"projects", projects}, {"open", state.open}, {"serving", state.serving}};
  if (state.unfinished) json["unfinished"] = form_to_json(*state.unfinished);
  write_file_durably(file, to_text(json, 2) + "\n");
}

}  // namespace lullwork
