// These functions decide how the window describes the state of the volunteer and of each project.
#pragma once

#include "ui/model/wording.h"

namespace lullwork {

// This is the volunteer's state, reduced to what a colour and an icon can show.
enum class StatusLevel : uint8_t { working, idle, paused, error };

// A Condition is what the window says about the volunteer or about one project, in a word or two and an icon.
struct Condition {
  StatusLevel level = StatusLevel::idle;
  QString icon;
  QString title;
};

Condition condition_of(const VolunteerView& view);
Condition condition_of(const ProjectView& project, const VolunteerView& view);

// Returns the record of the project that finished last, if that is why nothing is left to train. Otherwise it returns
// null.
const FinishedProject* project_just_finished(const VolunteerView& view);
// These two return null if the view has none for the project.
const KeptModelView* kept_model_of(const PublicKey& project, const VolunteerView& view);
const FinishedProject* record_of(const PublicKey& project, const VolunteerView& view);

// Returns false if the project is still training, or has been extended since the copy was made.
bool is_final(const KeptModelView& copy, const VolunteerView& view);

// A Problem has a sentence for everybody, and details with addresses and a library's own words. Those may be empty.
struct Problem {
  QString summary;
  QString details;
};

// Shows the cause up to its first sentence that holds an address. If that leaves nothing, it shows `summary`.
Problem explained(const QString& cause, const QString& summary);
Problem problem_of(const ProjectView& project);
// Explains why a request to a project has failed.
Problem problem_of(const std::exception& error);
// Adds that this PC has no copy of the model to fall back on.
Problem without_copy(Problem problem);

// Returns "" while the owner has paused the project, since nobody knows for how long.
QString time_left_of(const ProjectView& project, const VolunteerView& view);

// Returns true if the user has paused. It reads the setting, so it follows a click before the volunteer has reacted.
bool is_paused(const VolunteerView& view);

// Returns true if Volunteer::work_now() would let any waiting project train.
bool can_start_now(const VolunteerView& view);

// Says what is happening and why.
QString status_sentence(const VolunteerView& view);
// Says how long the present wait has left at this Unix time. It is empty if that is not known.
QString countdown_sentence(const VolunteerView& view, int64_t now);

}  // namespace lullwork
