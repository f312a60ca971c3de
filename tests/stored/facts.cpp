#include "tests/stored/facts.h"

#include <nlohmann/json.hpp>

#include "core/crypto/sha256.h"
#include "core/owner/host/hosting_state.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"
#include "core/tensors/files/safetensors.h"
#include "tests/support/programs.h"

namespace lullwork {
namespace {

Json asked(Words words) {
  words.emplace_back("--json");
  return run_lullwork(words).json();
}

Json loss_of(const Path& model, const Path& text, const Words& more = {}) {
  Words words = {"eval", model, "--data", text, "--device", "cpu", "--threads", "1"};
  words.insert(words.end(), more.begin(), more.end());
  return asked(words).at("loss");
}

Json project_facts(const Path& project, const Path& text) {
  Json status = asked({"status", project});
  // The costs are estimates, which a later version may improve.
  status.erase("costs");
  // A project that no server trains is stored as training.
  if (status.at("state") == "stopped") status["state"] = "training";
  return {{"status", status},
          {"volunteers", asked({"volunteers", project})},
          {"loss", loss_of(project, text, {"--round", "last"})}};
}

Json blob_facts(const Path& folder) {
  const std::string delta = read_file(folder / "delta");
  const std::string gradient = read_file(folder / "gradient");
  const PackedTensors packed(gradient);
  const TensorSet unpacked = make_all(packed.layout(), [&](const std::string& name) { return packed.tensor(name); });
  return {{"delta", sha256(encode_safetensors(CodedDelta(delta).decoded()))},
          {"gradient", sha256(encode_safetensors(unpacked))}};
}

}  // namespace

Json facts_of(const Path& folder) {
  const Path text = folder / "text.txt";
  const Path average = folder / "projects/average";
  const Path home = folder / "home";
  const ScratchFolder scratch;
  Json facts;
  for (const Path& project : std::filesystem::directory_iterator(folder / "projects"))
    facts["projects"][project.filename().string()] = project_facts(project, text);
  for (const Path& model : std::filesystem::directory_iterator(folder / "exports"))
    facts["exports"][model.filename().string()] = loss_of(model, text);
  // Each evaluation applies the stored updates to the first weights, and checks the hash of the result.
  for (const char* method : {"average", "es"})
    facts["first_round"][method] = loss_of(folder / "projects" / method, text, {"--round", "1"});
  facts["invites"] = asked({"invites", average});
  facts["audits"] = asked({"audits", average});
  asked({"restore", folder / "average.lullwork-backup", scratch.path() / "restored"});
  facts["restored"] = project_facts(scratch.path() / "restored", text);
  for (const char* command : {"history", "identity", "settings"}) facts[command] = asked({command, "--home", home});
  const HostingState hosting = read_hosting_state(home / "hosting.json");
  facts["hosting"] = {hosting.projects.at(0).port, hosting.serving, hosting.unfinished.value_or(ProjectForm()).name};
  facts["blobs"] = blob_facts(folder);
  return facts;
}

}  // namespace lullwork
