// Memberships lists the projects that a volunteer has joined, and joins and leaves projects.
#pragma once

#include "core/volunteer/projects/membership.h"

namespace lullwork {

// Any thread may use this class.
class Memberships {
 public:
  // If `keeps_models` is set, each membership awaits the copy of its model.
  Memberships(const Home& home, History& history, bool keeps_models = false);

  // The projects are in the order in which they were joined.
  std::vector<SharedMembership> all() const;
  SharedMembership find(const PublicKey& key) const;

  // If one of these two ends a membership, it calls `wake_users` and waits until no other thread holds that membership.
  void join(JoinedProject joined, const std::function<void()>& wake_users);
  void leave(const PublicKey& key, const std::function<void()>& wake_users);

 private:
  SharedMembership make(const JoinedProject& joined) const;
  // Returns the position that the membership had in the list.
  size_t retire(const PublicKey& key, const std::function<void()>& wake_users);

  const Home& home_;
  History& history_;
  bool keeps_models_;
  std::mutex changing_;
  mutable std::mutex mutex_;
  std::vector<SharedMembership> all_;
};

}  // namespace lullwork
