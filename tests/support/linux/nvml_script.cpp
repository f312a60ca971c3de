// NvmlScript writes the script that fake_nvml.cpp follows, and reads the tally that the library keeps.
#include <dlfcn.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/json.h"
#include "tests/support/test_desktop.h"

namespace lullwork {
namespace {

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json as_json(const ScriptedCard& card) {
  Json processes = Json::array();
  for (const ScriptedProcess& process : card.processes) {
    processes.push_back({{"id", process.id},
                         {"draws", process.uses_graphics},
                         {"load_percent", process.load_percent},
                         {"memory_bytes", or_null(process.memory_bytes)}});
  }
  return {{"name", card.name},
          {"uuid", card.uuid},
          {"capability", card.capability},
          {"memory_bytes", or_null(card.memory_bytes)},
          {"used_memory_bytes", card.used_memory_bytes},
          {"load_percent", or_null(card.load_percent)},
          {"celsius", or_null(card.celsius)},
          {"watts", or_null(card.watts)},
          {"knows_load_by_process", card.has_per_process_load},
          {"lost", card.lost},
          {"processes", processes}};
}

int tally(const ScratchFolder& folder, char mark) {
  return static_cast<int>(std::ranges::count(read_file(folder.path() / "script.json.tally"), mark));
}

}  // namespace

NvmlScript::NvmlScript(const ScriptedDriver& driver) {
  write_file(folder_.path() / "script.json.tally", "");
  update(driver);
}

void NvmlScript::update(const ScriptedDriver& driver) const {
  Json script = {{"version", driver.version}, {"loaded", driver.loaded}, {"hangs", driver.hangs}};
  for (const ScriptedCard& card : driver.cards) script["cards"].push_back(as_json(card));
  write_file(folder_.path() / "next.json", to_text(script));
  std::filesystem::rename(folder_.path() / "next.json", folder_.path() / "script.json");
}

Environment NvmlScript::environment() const {
  return {{"LD_LIBRARY_PATH", Path(FAKE_NVML).parent_path().string()},
          {"LULLWORK_FAKE_NVML", (folder_.path() / "script.json").string()}};
}

// Once the fake is loaded, the probes find it by the real library's name alone.
void NvmlScript::load_here() {
  if (dlopen(FAKE_NVML, RTLD_NOW | RTLD_NODELETE) == nullptr) fail("Cannot load {}.", FAKE_NVML);
}

int NvmlScript::starts() const { return tally(folder_, '+'); }

int NvmlScript::open_sessions() const { return starts() - tally(folder_, '-'); }

}  // namespace lullwork
