// hosting.json: what the Host page remembers, so that invites go on working after a restart.
#pragma once

#include <optional>
#include <vector>

#include "core/owner/host/hosting.h"

namespace lullwork {

enum class ModelSource : uint8_t { preset, hub, folder };

// What an owner has filled in. Whatever is empty or zero is left to the project's defaults.
struct ProjectForm {
  std::string name;
  std::string owner;
  std::string description;
  std::string licence;
  std::vector<Path> data;
  ModelSource source = ModelSource::preset;
  std::string model;
  std::string method;
  std::string chat_template;
  int64_t tokens = 0;
  int64_t volunteers = 0;
  double uplink_mbit = 0;
  // The project gets a folder of its own in this one.
  Path parent;
  uint16_t port = usual_port;
  // As typed: "prompt=english, completion=pirate".
  std::string fields;
  std::string encoding;
};

struct HostMemory {
  // The latest first. The two flags are about that one.
  std::vector<Hosting> projects;
  bool open = false;
  bool serving = false;
  // Of a project whose making has begun and not ended.
  std::optional<ProjectForm> unfinished;
};

HostMemory read_host_memory(const Path& file);
void write_host_memory(const Path& file, const HostMemory& memory);

}  // namespace lullwork
