// These functions copy a project's model into the volunteer's home, where it stays until the user deletes it.
#pragma once

#include "core/volunteer/volunteer_context.h"

namespace lullwork {

// Only the user may ask for a download of this size.
class ModelTooLarge : public Error {
 public:
  using Error::Error;
};

// Both functions bring the home's copy up to date, and leave an earlier copy as it was if they fail. This one computes
// what it can from the project's cache.
void download_model(VolunteerContext& volunteer, Membership& project, const ModelRequest& request);
// This one needs no running volunteer, and works beside one.
void download_model(const Home& home, const Invite& invite, const ModelRequest& request);

// Lists the copies in the home. One that cannot be read is left out.
std::vector<KeptModelView> list_kept_models(const Home& home);

}  // namespace lullwork
