#include "app/cli/arguments/member_model.h"

#include <iostream>

#include "app/cli/output/stage_bar.h"
#include "core/protocol/kept_model.h"
#include "core/volunteer/models/model_download.h"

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
  const auto use_earlier_copy = [&](const Error& error) {
    if (!KeptModel::is_in(folder)) fail("{} This PC has no earlier copy of the model.", error.what());
    bar.clear();
    std::cerr << printable(
        formatted("{} Using this PC's copy, of round {}.\n", error.what(), KeptModel(folder).offer().round));
  };
  try {
    download_model(own, invite, {.with_first_weights = with_first_weights, .on_bytes = show, .stop = monitor.stop});
  } catch (const NetworkError& error) {
    use_earlier_copy(error);
  } catch (const WrongServer& error) {
    use_earlier_copy(error);
  }
  return folder;
}

}  // namespace lullwork
