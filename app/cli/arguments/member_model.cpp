#include "app/cli/arguments/member_model.h"

#include <iostream>

#include "app/cli/output/stage_bar.h"
#include "core/protocol/kept_model.h"
#include "core/volunteer/models/model_download.h"
#include "core/volunteer/projects/project_errors.h"

namespace lullwork {

void declare_member_home(CommandOptions& command, std::string& home) {
  command.text("--home DIR", home,
               "Use the identity and the kept models in this folder. The default is your user's data folder.");
}

Path fetch_member_model(const std::string& link, const std::string& home, bool with_first_weights) {
  const Invite invite = parse_invite(link);
  const Home own(home);
  Path folder = own.model_of(invite.project_key);
  StageBar bar;
  const CreationMonitor monitor = bar.monitor();
  const auto show = [&](int64_t done, int64_t total) {
    if (total > 0) monitor.progress("Downloading the model", static_cast<double>(done) / static_cast<double>(total));
  };
  const auto use_earlier_copy = [&](const char* cause) {
    if (!KeptModel::is_in(folder)) fail("{} This PC has no earlier copy of the model.", cause);
    bar.clear();
    std::cerr << printable(
        formatted("{} Using this PC's copy, of round {}.\n", cause, KeptModel(folder).offer().round));
  };
  try {
    download_model(own, invite, {.with_first_weights = with_first_weights, .on_bytes = show, .stop = monitor.stop});
  } catch (const NotAdmitted& refusal) {
    const bool is_stranger = refusal.invite_would_help() || !own.has_identity();
    use_earlier_copy(is_stranger ? "Only the members of this project get its model. Join it first with an invite, in "
                                   "the window or with lullwork donate."
                                 : refusal.what());
  } catch (const Error& error) {
    use_earlier_copy(error.what());
  }
  return folder;
}

}  // namespace lullwork
