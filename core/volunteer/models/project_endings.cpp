#include "core/volunteer/models/project_endings.h"

#include <cmath>
#include <utility>

#include "core/volunteer/models/model_download.h"

namespace lullwork {
namespace {

// A server that has not given its model within this time has probably gone, and the project's cache is emptied.
constexpr int64_t model_patience_seconds = int64_t{7} * 24 * 3600;

bool is_recent(const FinishedProject& record) {
  return record.day >= local_time(unix_time() - model_patience_seconds).day;
}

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
void download_within_limits(VolunteerContext& volunteer, Membership& project, const std::stop_token& stop,
                            const std::function<bool()>& may_copy) {
  const auto stop_when_told = [&](int64_t, int64_t) {
    if (!may_copy()) throw Stopped();
  };
  // The first weights are wanted for the comparison in a chat, but the model is worth having without them.
  for (const bool with_first_weights : {false, true}) {
    int64_t room = std::llround(volunteer.settings.current().disk_gb * 1e9);
    for (const KeptModelView& model : volunteer.kept_models()) room -= model.disk_bytes;
    try {
      download_model(volunteer, project, {with_first_weights, room, stop_when_told, stop});
    } catch (const ModelTooLarge&) {
      return;
    }
  }
}

}  // namespace

ProjectEndings::ProjectEndings(VolunteerContext& volunteer, std::function<bool()> may_copy)
    : volunteer_(volunteer),
      may_copy_(std::move(may_copy)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void ProjectEndings::follow(Membership& project) {
  const ProjectView view = project.view();
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<const FinishedProject> record = view.joined.finished ? update_record(view) : nullptr;
  const bool lacks_model = record && !record->model_is_settled;
  // The last unit may still be on its way, and then the volunteer may yet turn out to have helped.
  project.awaits_model_copy = !view.joined.finished || view.unsettled_units > 0 || (lacks_model && is_recent(*record));
  if (!lacks_model || !view.unreachable.empty()) return;
  due_.insert(project.key());
  wake_.notify();
}

std::shared_ptr<const FinishedProject> ProjectEndings::update_record(const ProjectView& view) {
  if (view.earned_tokens == 0 && view.pending_units == 0) return nullptr;
  const PublicKey& key = view.joined.invite.project_key;
  try {
    volunteer_.finished_projects.save(updated_record(volunteer_.finished_projects.find(key).get(), view));
  } catch (const std::exception& error) {
    volunteer_.log(formatted("Could not keep the finished project's record. {}", error.what()));
  }
  return volunteer_.finished_projects.find(key);
}

void ProjectEndings::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    wake_.wait(3600, stop);
    std::unique_lock lock(mutex_);
    const std::set<PublicKey> due = std::exchange(due_, {});
    lock.unlock();
    for (const PublicKey& key : due) {
      try {
        if (const SharedMembership project = volunteer_.projects.find(key); project && may_copy_())
          copy_model(*project, stop);
      } catch (const Stopped&) {
        continue;
      } catch (const std::exception& error) {
        volunteer_.log(formatted("Could not copy the finished project's model. {}", error.what()));
      }
    }
  }
}

void ProjectEndings::copy_model(Membership& project, const std::stop_token& stop) {
  const std::shared_ptr<const FinishedProject> before = volunteer_.finished_projects.find(project.key());
  if (!before || before->model_is_settled) return;
  if (before->status.has_model()) download_within_limits(volunteer_, project, stop, may_copy_);
  {
    const std::scoped_lock lock(mutex_);
    const std::shared_ptr<const FinishedProject> now = volunteer_.finished_projects.find(project.key());
    if (!now || now->status.round != before->status.round) return;
    FinishedProject settled = *now;
    settled.model_is_settled = true;
    volunteer_.finished_projects.save(settled);
  }
  follow(project);
  volunteer_.wake_supervisor.notify();
  volunteer_.options.on_change();
}

}  // namespace lullwork
