#include "tests/simulation/bit_rot.h"

#include "core/crypto/sha256.h"

namespace lullwork {

void BitRot::flip_bit(Machine& machine, const Path& folder) {
  if (!machine.is_up()) return;
  std::vector<std::pair<Path, std::string>> blobs;
  for (const auto& [path, bytes] : image_of(folder)) {
    if (path.filename() == sha256(bytes).hex() && path.parent_path().filename() != "trash")
      blobs.emplace_back(path, bytes);
  }
  if (blobs.empty()) return;
  auto& [path, bytes] = blobs[world_.random.below(blobs.size())];
  originals_[path] = bytes;
  char& byte = bytes[world_.random.below(bytes.size())];
  byte = static_cast<char>(byte ^ (1 << world_.random.below(8)));
  machine.disk.overwrite(path, bytes);
  machine.count_fault(machine.name == "server" ? "rotten blobs on the server" : "rotten blobs on volunteers");
  machine.note(formatted("{} has rotted.", path.string()));
}

void BitRot::restore_named(Machine& machine, const std::string& text) const {
  for (const auto& [path, bytes] : originals_) {
    const bool is_named = text.find(path.filename().string()) != std::string::npos;
    const bool is_the_servers = path.parent_path().filename() == "blobs";
    if (!is_named || !is_the_servers || !std::filesystem::exists(path) || read_file(path) == bytes) continue;
    machine.disk.overwrite(path, bytes);
    machine.count_fault("blobs restored by the owner");
  }
}

}  // namespace lullwork
