// These functions tell what has happened since the user last looked at the window.
#pragma once

#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// A LastSeen holds the user's place in each project. The practice project is left out.
struct LastSeen {
  struct Place {
    int64_t tokens = 0;
    // The rank is zero if it is not known.
    int64_t rank = 0;
    bool finished = false;

    bool operator==(const Place&) const = default;
  };
  std::map<PublicKey, Place> places;

  bool operator==(const LastSeen&) const = default;
};

struct AwayChange {
  PublicKey project;
  int64_t tokens = 0;
  // Each rank is zero if it is not known.
  int64_t rank_before = 0;
  int64_t rank = 0;
  bool has_finished = false;
};

// A rank that the view does not know is taken from `earlier`.
LastSeen last_seen_in(const VolunteerView& view, const LastSeen& earlier = {});
// Lists the projects in which this PC has earned credit since, or which have finished since.
std::vector<AwayChange> changes_between(const LastSeen& before, const LastSeen& now);

// Returns nothing if the file is absent or cannot be read, which costs one summary.
std::optional<LastSeen> read_last_seen(const Path& file);
void write_last_seen(const Path& file, const LastSeen& seen);

}  // namespace lullwork
