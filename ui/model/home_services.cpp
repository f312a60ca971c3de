#include "ui/model/home_services.h"

namespace lullwork {

HomeServices::HomeServices(const VolunteerOptions& options)
    : home_(options.home), volunteer_(options), history_(home_.history_file()) {}

PublicKey HomeServices::resume_practice() {
  if (!std::filesystem::exists(home_.practice_folder())) return {};
  practice_ = std::make_unique<PracticeProject>(home_.practice_folder());
  const Invite invite = practice_->invite();
  for (const JoinedProject& joined : history_.joined_projects()) {
    if (joined.invite.project_key != invite.project_key) continue;
    volunteer_.join_practice(invite, joined.donating, "");
    volunteer_.lend_cpu_to(invite.project_key);
    return invite.project_key;
  }
  // The user left the project from the command line, or the app crashed between creating and joining it.
  delete_practice();
  return {};
}

PublicKey HomeServices::start_practice(const std::string& name) {
  if (!practice_) {
    // If the folder exists, it holds a project that could not be served at the start.
    delete_practice();
    practice_ = std::make_unique<PracticeProject>(home_.practice_folder());
  }
  const Invite& invite = practice_->invite();
  volunteer_.join_practice(invite, true, name);
  volunteer_.lend_cpu_to(invite.project_key);
  volunteer_.work_now_for(invite.project_key, true);
  return invite.project_key;
}

void HomeServices::leave(const PublicKey& project) {
  volunteer_.leave(project);
  if (practice_ && practice_->invite().project_key == project) delete_practice();
}

void HomeServices::delete_practice() {
  practice_.reset();
  std::filesystem::remove_all(home_.practice_folder());
}

}  // namespace lullwork
