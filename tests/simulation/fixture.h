// Every run starts from the same folders, which hold one small project and the homes of volunteers who have joined it.
#pragma once

#include "core/coordinator/coordinator.h"
#include "tests/simulation/disk.h"

namespace lullwork {

class Fixture {
 public:
  static constexpr int homes = 4;

  Fixture();
  ~Fixture();
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;

  const Path& root() const { return root_; }
  Path project() const { return root_ / "server"; }
  Path home(int number) const { return root_ / formatted("volunteer{}", number); }
  const DiskImage& image_of_folder(const Path& folder) const { return images_.at(folder); }
  const ProjectSetup& setup(bool checks) const { return setups_.at(checks ? 1 : 0); }
  const Hash& first_weights() const { return first_weights_; }

  // Adds a trigger to the ledger on disk, which makes the server forget at each start which units it has credited.
  void plant_double_credit() const;

 private:
  void make_project();

  Path root_;
  std::map<Path, DiskImage> images_;
  std::vector<ProjectSetup> setups_;
  Hash first_weights_;
};

}  // namespace lullwork
