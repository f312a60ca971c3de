#include "core/volunteer/models/project_ending.h"

#include <cmath>

#include "core/volunteer/models/model_download.h"

namespace lullwork {
namespace {

FinishedProject updated_record(const FinishedProject* earlier, const ProjectView& view) {
  FinishedProject record =
      earlier != nullptr ? *earlier
                         : FinishedProject{.key = view.joined.invite.project_key, .status = {.name = view.joined.name}};
  // A project that was extended has finished a second time.
  const bool has_ended_anew = view.status && view.status->finished() && view.status->round != record.status.round;
  if (earlier == nullptr || has_ended_anew) {
    record.day = local_time(unix_time()).day;
    record.model_is_settled = false;
  }
  if (view.status && (view.status->finished() || !record.status.finished())) record.status = *view.status;
  if (view.leaderboard && view.leaderboard->own) {
    record.rank = view.leaderboard->own->rank;
    record.ranked = view.leaderboard->volunteers;
  }
  if (view.icon) record.icon = *view.icon;
  record.tokens = view.earned_tokens;
  record.practice = view.joined.practice;
  return record;
}

// The copies that nobody has asked for stay within the user's limit for projects.
void copy_model_unasked(VolunteerContext& volunteer, Membership& project, const ProjectStatus& status,
                        const std::stop_token& stop, const std::function<bool()>& may_use_network) {
  if (!status.has_model()) return;
  int64_t room = std::llround(volunteer.settings.current().disk_gb * 1e9);
  for (const KeptModelView& model : volunteer.kept_models()) room -= model.disk_bytes;
  const auto stop_for_a_game = [&](int64_t, int64_t) {
    if (!may_use_network()) throw Stopped();
  };
  // The first weights are wanted for the comparison in a chat, but the model is worth having without them.
  for (const bool with_first_weights : {false, true}) {
    try {
      download_model(volunteer, project, {with_first_weights, room, stop_for_a_game, stop});
    } catch (const ModelTooLarge&) {
      return;
    }
  }
}

}  // namespace

void settle_ending(VolunteerContext& volunteer, Membership& project, const std::stop_token& stop,
                   const std::function<bool()>& may_use_network) {
  const ProjectView view = project.view();
  // The last unit may still be on its way, and then the volunteer may yet turn out to have helped.
  if (!view.joined.finished || view.unsettled_units > 0) project.awaits_model_copy = true;
  if (!view.joined.finished) return;
  try {
    if (view.earned_tokens > 0 || view.pending_units > 0) {
      FinishedProject record = updated_record(volunteer.finished_projects.find(project.key()).get(), view);
      volunteer.finished_projects.save(record);
      if (!record.model_is_settled && view.unreachable.empty()) {
        copy_model_unasked(volunteer, project, record.status, stop, may_use_network);
        record.model_is_settled = true;
        volunteer.finished_projects.save(record);
      }
    }
  } catch (const Stopped&) {
    return;
  } catch (const std::exception& error) {
    volunteer.log(formatted("Could not keep the finished project's record or model. {}", error.what()));
  }
  if (view.unsettled_units == 0) project.awaits_model_copy = false;
}

}  // namespace lullwork
