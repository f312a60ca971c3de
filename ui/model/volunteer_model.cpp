#include "ui/model/volunteer_model.h"

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/volunteer/history/reports.h"
#include "ui/model/open_home.h"
#include "ui/model/wording.h"

namespace lullwork {
namespace {

// The least time between two looks at the volunteer, however often it changes.
constexpr int watched_rest_ms = 200;
constexpr int unwatched_rest_ms = 1000;

}  // namespace

VolunteerModel::VolunteerModel(VolunteerOptions options) : options_(std::move(options)) {
  options_.on_change = [this, also = options_.on_change] {
    also();
    if (!stale_.exchange(true)) QMetaObject::invokeMethod(this, [this] { refresh_if_stale(); }, Qt::QueuedConnection);
  };
  rest_.setSingleShot(true);
  connect(&rest_, &QTimer::timeout, this, &VolunteerModel::refresh_if_stale);
  open();
}

VolunteerModel::~VolunteerModel() {
  let_go();
  projects_.wait();
}

const ProjectView* VolunteerModel::project(const std::string& key) const {
  for (const ProjectView& each : view_.projects) {
    if (each.joined.invite.project_key == key) return &each;
  }
  return nullptr;
}

const History& VolunteerModel::history() const { return open_->history(); }

OnFailure VolunteerModel::complain() {
  return [this](const QString& cause) {
    emit complained(cause);
    refresh();
  };
}

void VolunteerModel::open() {
  phase_ = Phase::opening;
  const auto opened = [this](OpenHome* home) {
    if (phase_ == Phase::closing) return;
    open_ = home;
    phase_ = Phase::running;
    home->volunteer().set_watched(watched_);
    const auto resumed = [this](const std::string& key) {
      practice_key_ = key;
      refresh();
    };
    projects_.run(this, [home] { return home->resume_practice(); }, resumed, complain());
    refresh();
  };
  const auto failed = [this](const QString& cause) {
    if (phase_ == Phase::closing) return;
    phase_ = Phase::failed;
    failure_ = cause;
    emit changed();
  };
  projects_.run(this, [this] { return (owned_ = std::make_unique<OpenHome>(options_)).get(); }, opened, failed);
}

void VolunteerModel::open_again() {
  if (phase_ != Phase::failed) return;
  open();
  emit changed();
}

// No more work is given out from here on, and the work given out ends before the home does.
void VolunteerModel::let_go() {
  open_ = nullptr;
  cancel_preview();
  const auto end = [this] {
    for (Background* const lane : {&settings_, &previews_, &reads_, &files_}) lane->wait();
    owned_.reset();
  };
  projects_.run(this, end, [] {}, complain());
}

void VolunteerModel::close() {
  if (phase_ == Phase::closing) return;
  emit closing();
  phase_ = Phase::closing;
  let_go();
  projects_.run(this, [] {}, [this] { emit closed(); }, complain());
}

void VolunteerModel::set_watched(bool watched) {
  watched_ = watched;
  if (running()) open_->volunteer().set_watched(watched);
  if (watched) refresh();
}

void VolunteerModel::refresh_if_stale() {
  if (rest_.isActive() || !stale_.exchange(false)) return;
  refresh();
  rest_.start(watched_ ? watched_rest_ms : unwatched_rest_ms);
}

void VolunteerModel::refresh() {
  if (!running()) return;
  view_ = open_->volunteer().view();
  for (const Change& each : unsaved_) each(view_.preferences);
  if (project(practice_key_) == nullptr) practice_key_.clear();
  emit changed();
}

void VolunteerModel::change(const Change& change) {
  if (!running()) return;
  unsaved_.push_back(change);
  const auto settled = [this] {
    unsaved_.pop_front();
    refresh();
  };
  const auto refused = [this, settled](const QString& cause) {
    settled();
    emit complained(cause);
  };
  settings_.run(this, [home = open_, change] { home->volunteer().change_preferences(change); }, settled, refused);
  refresh();
}

void VolunteerModel::pause(Pause kind) {
  change([kind, now = unix_time()](Preferences& preferences) {
    preferences.pause = kind;
    if (kind == Pause::timed) preferences.pause_for_an_hour(now);
  });
}

void VolunteerModel::work_now(bool wanted) {
  if (running()) open_->volunteer().work_now(wanted);
  refresh();
}

void VolunteerModel::work_now_for(const std::string& project, bool wanted) {
  if (running()) open_->volunteer().work_now_for(project, wanted);
  refresh();
}

void VolunteerModel::use_device(const DeviceInfo& device, bool used) {
  change([key = device.key(), used](Preferences& preferences) { preferences.devices[key] = used; });
  // Switching the CPU off means the practice project too.
  if (!device.gpu && !used) command([](OpenHome& home) { home.volunteer().lend_cpu_to(""); });
}

void VolunteerModel::command(const std::function<void(OpenHome&)>& work) {
  if (running()) projects_.run(this, [home = open_, work] { work(*home); }, [this] { refresh(); }, complain());
}

void VolunteerModel::join(const Invite& invite, bool donating, const std::string& name) {
  command([=](OpenHome& home) { home.volunteer().join(invite, donating, name); });
}

void VolunteerModel::set_share(const std::string& project, bool donating, int64_t share) {
  command([=](OpenHome& home) { home.volunteer().set_share(project, donating, share); });
}

void VolunteerModel::leave(const std::string& project) {
  command([=](OpenHome& home) { home.leave(project); });
}

void VolunteerModel::try_again(const std::string& project) {
  command([=](OpenHome& home) { home.volunteer().try_again(project); });
}

void VolunteerModel::start_practice() {
  if (!running() || practice_starting_) return;
  practice_starting_ = true;
  const auto started = [this](const std::string& key) {
    practice_starting_ = false;
    practice_key_ = key;
    refresh();
  };
  const auto failed = [this](const QString& cause) {
    practice_starting_ = false;
    complain()(cause);
  };
  const std::string name = tr("Practice project").toStdString();
  projects_.run(this, [home = open_, name] { return home->start_practice(name); }, started, failed);
}

void VolunteerModel::preview(const Invite& invite, QObject* receiver,
                             const std::function<void(const ProjectStatus&)>& done, const OnFailure& failed) {
  if (!running()) return;
  cancel_preview();
  preview_stop_ = std::stop_source();
  const std::stop_token stop = preview_stop_.get_token();
  previews_.run(
      receiver, [home = open_, invite, stop] { return home->volunteer().preview(invite, stop); },
      [stop, done](const ProjectStatus& status) {
        if (!stop.stop_requested()) done(status);
      },
      [stop, failed](const QString& cause) {
        if (!stop.stop_requested()) failed(cause);
      });
}

void VolunteerModel::save_file(const Path& file, const std::function<void()>& work) {
  if (!running()) return;
  files_.run(this, work, [this, file] { emit confirmed(tr("Saved %1").arg(Wording::path(file))); }, complain());
}

void VolunteerModel::export_history(const HistoryFilter& filter, const Path& file) {
  // With a History of its own, a long export does not hold up the pages.
  save_file(file, [=, home = open_] { export_history_csv(History(home->home().history_file()), filter, file); });
}

void VolunteerModel::save_diagnostics(const Path& file) {
  save_file(file, [file, home = open_] {
    write_file_durably(file, diagnostics(home->volunteer().view(), home->home().folder()));
  });
}

void VolunteerModel::back_up_identity(const Path& file) {
  save_file(file, [file, home = open_] { home->home().back_up_identity(file); });
}

void VolunteerModel::restore_identity(const Path& file) {
  if (!running() && phase_ != Phase::failed) return;
  let_go();
  const auto restored = [this](const std::optional<Path>& replaced) {
    emit confirmed(replaced ? tr("Identity restored. The one before is kept as %1").arg(Wording::path(*replaced))
                            : tr("Identity restored."));
  };
  projects_.run(this, [this, file] { return Home(options_.home).restore_identity(file); }, restored, complain());
  open();
  emit changed();
}

}  // namespace lullwork
