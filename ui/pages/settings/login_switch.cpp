#include "ui/pages/settings/login_switch.h"

#include "core/base/process/this_process.h"
#include "core/platform/system_settings.h"
#include "ui/widgets/controls.h"

namespace lullwork {

QCheckBox* make_login_switch(VolunteerModel& model) {
  QCheckBox* const box = make_switch("start_at_login", VolunteerModel::tr("Start at login"));
  auto* const tasks = new TaskQueue();
  tasks->setParent(box);
  const auto read = [&model, box, tasks] {
    const auto show = [box](bool on) {
      box->setChecked(on);
      box->setEnabled(true);
    };
    tasks->run(box, &starts_at_login, show, [&model](const QString& cause) { emit model.error_reported(cause); });
  };
  box->setEnabled(false);
  read();
  QObject::connect(box, &QCheckBox::clicked, box, [&model, box, tasks, read](bool on) {
    const auto write = [on, home = model.home()] {
      if (!on) return stop_starting_at_login();
      start_at_login(
          {.program = sibling_program("lullwork-desktop"), .arguments = {"--hidden", "--home", home.string()}});
    };
    tasks->run(
        box, write, [] {},
        [&model, read](const QString& cause) {
          emit model.error_reported(cause);
          read();
        });
  });
  return box;
}

}  // namespace lullwork
