#include "ui/model/volunteer_model.h"

#include <variant>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/process/signals.h"
#include "core/volunteer/history/reports.h"
#include "ui/model/home_services.h"
#include "ui/model/model_saves.h"
#include "ui/model/wording.h"

namespace lullwork {
namespace {

// The view is refreshed at most once in this interval, however often the volunteer changes.
constexpr int watched_interval_ms = 200;
constexpr int unwatched_interval_ms = 1000;

}  // namespace

VolunteerModel::VolunteerModel(VolunteerOptions options)
    : options_(std::move(options)), saves_(std::make_unique<ModelSaves>(*this)) {
  options_.has_window = !options_.overrides.rehearsal;
  options_.on_change = [this, also = options_.on_change] {
    also();
    if (!stale_.exchange(true)) QMetaObject::invokeMethod(this, [this] { refresh_if_stale(); }, Qt::QueuedConnection);
  };
  throttle_.setSingleShot(true);
  connect(&throttle_, &QTimer::timeout, this, &VolunteerModel::refresh_if_stale);
  open();
}

VolunteerModel::~VolunteerModel() {
  shut_down_services();
  projects_.wait();
}

const ProjectView* VolunteerModel::project(const PublicKey& key) const {
  for (const ProjectView& each : view_.projects) {
    if (each.joined.invite.project_key == key) return &each;
  }
  return nullptr;
}

const History& VolunteerModel::history() const { return services_->history(); }

OnFailure VolunteerModel::error_reporter() {
  return [this](const QString& cause) {
    emit error_reported(cause);
    refresh();
  };
}

void VolunteerModel::open() {
  phase_ = Phase::opening;
  const auto opened = [this](HomeServices* home) {
    if (phase_ == Phase::closing) return;
    services_ = home;
    phase_ = Phase::running;
    home->volunteer().set_watched(watched_);
    const auto resumed = [this](const PublicKey& key) {
      practice_key_ = key;
      refresh();
    };
    projects_.run(this, [home] { return home->resume_practice(); }, resumed, error_reporter());
    refresh();
  };
  const auto failed = [this](const QString& cause) {
    if (phase_ == Phase::closing) return;
    phase_ = Phase::failed;
    failure_ = cause;
    emit changed();
  };
  projects_.run(this, [this] { return (owned_ = std::make_unique<HomeServices>(options_)).get(); }, opened, failed);
}

void VolunteerModel::open_again() {
  if (phase_ != Phase::failed) return;
  open();
  emit changed();
}

// No new task can use the services after this call, and the tasks already queued end before the services do.
void VolunteerModel::shut_down_services() {
  services_ = nullptr;
  cancel_preview();
  std::exchange(downloads_stop_, {}).request_stop();
  const auto end = [this] {
    for (TaskQueue* const queue : {&settings_, &previews_, &reads_, &files_, &downloads_}) queue->wait();
    owned_.reset();
  };
  projects_.run(this, end, [] {}, error_reporter());
}

void VolunteerModel::close() {
  if (phase_ == Phase::closing) return;
  emit closing();
  phase_ = Phase::closing;
  shut_down_services();
  projects_.run(this, [] {}, [this] { emit closed(); }, error_reporter());
}

void VolunteerModel::set_watched(bool watched) {
  watched_ = watched;
  if (running()) services_->volunteer().set_watched(watched);
  refresh();
}

void VolunteerModel::refresh_if_stale() {
  if (throttle_.isActive() || !stale_.exchange(false)) return;
  refresh();
  throttle_.start(watched_ ? watched_interval_ms : unwatched_interval_ms);
}

void VolunteerModel::refresh() {
  if (!running()) return;
  view_ = services_->volunteer().view();
  for (const Change& each : unsaved_) each(view_.preferences);
  if (project(practice_key_) == nullptr) practice_key_ = {};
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
    emit error_reported(cause);
  };
  settings_.run(this, [home = services_, change] { home->volunteer().change_preferences(change); }, settled, refused);
  refresh();
}

void VolunteerModel::pause(Pause kind) {
  change([kind, now = unix_time()](Preferences& preferences) {
    preferences.pause = kind;
    if (kind == Pause::timed) preferences.pause_for_an_hour(now);
  });
}

void VolunteerModel::work_now(bool wanted) {
  if (running()) services_->volunteer().work_now(wanted);
  refresh();
}

void VolunteerModel::work_now_for(const PublicKey& project, bool wanted) {
  if (running()) services_->volunteer().work_now_for(project, wanted);
  refresh();
}

void VolunteerModel::train_here_now(const PublicKey& project) {
  command([=](HomeServices& home) {
    home.volunteer().lend_cpu_to(project);
    home.volunteer().work_now_for(project, true);
  });
}

void VolunteerModel::use_device(const DeviceInfo& device, bool used) {
  change([key = device.key(), used](Preferences& preferences) { preferences.devices[key] = used; });
  // Switching the CPU off also takes it away from the practice project.
  if (!device.gpu && !used) command([](HomeServices& home) { home.volunteer().lend_cpu_to({}); });
}

void VolunteerModel::command(const std::function<void(HomeServices&)>& work) {
  if (running())
    projects_.run(this, [home = services_, work] { work(*home); }, [this] { refresh(); }, error_reporter());
}

void VolunteerModel::join(const Invite& invite, bool donating, const std::string& name) {
  command([=](HomeServices& home) { home.volunteer().join(invite, donating, name); });
}

void VolunteerModel::set_share(const PublicKey& project, bool donating, int64_t share) {
  command([=](HomeServices& home) { home.volunteer().set_share(project, donating, share); });
}

void VolunteerModel::leave(const PublicKey& project) {
  command([=](HomeServices& home) { home.leave(project); });
}

void VolunteerModel::try_again(const PublicKey& project) {
  command([=](HomeServices& home) { home.volunteer().try_again(project); });
}

void VolunteerModel::set_hosting(bool hosting) {
  if (running()) services_->volunteer().set_hosting(hosting);
}

// The request waits for the settings' queue, because a list that has just been added must be among those fetched.
void VolunteerModel::refresh_lists(ListRefresh which) {
  if (running())
    settings_.run(
        this, [home = services_, which] { home->volunteer().refresh_lists(which); }, [this] { refresh(); },
        error_reporter());
}

void VolunteerModel::delete_model(const PublicKey& project) {
  if (running())
    downloads_.run(
        this, [home = services_, project] { home->volunteer().delete_model(project); }, [this] { refresh(); },
        error_reporter());
}

void VolunteerModel::update_model(const PublicKey& project, const ModelRequest& request, QObject* receiver,
                                  const OnProblem& ended) {
  if (!running()) return;
  if (this->project(project) == nullptr) return ended({tr("You have left the project."), {}});
  const auto update = [home = services_, project, request, closing = downloads_stop_.get_token()]() -> Problem {
    const CombinedStop either(request.stop, closing);
    ModelRequest stoppable = request;
    stoppable.stop = either.token();
    try {
      home->volunteer().update_model(project, stoppable);
      return {};
    } catch (const Stopped&) {
      return {tr("The download was stopped."), {}};
    } catch (const std::exception& error) {
      return problem_of(error);
    }
  };
  const auto report = [this, stop = request.stop, ended](const Problem& problem) {
    refresh();
    if (!stop.stop_requested()) ended(problem);
  };
  downloads_.run(receiver, update, report, error_reporter());
}

void VolunteerModel::start_practice() {
  if (!running() || practice_starting_) return;
  practice_starting_ = true;
  const auto started = [this](const PublicKey& key) {
    practice_starting_ = false;
    practice_key_ = key;
    refresh();
  };
  const auto failed = [this](const QString& cause) {
    practice_starting_ = false;
    error_reporter()(cause);
  };
  const std::string name = tr("Practice project").toStdString();
  projects_.run(this, [home = services_, name] { return home->start_practice(name); }, started, failed);
}

void VolunteerModel::preview(const Invite& invite, QObject* receiver,
                             const std::function<void(const ProjectPreview&)>& done, const OnProblem& failed) {
  if (!running()) return;
  cancel_preview();
  preview_stop_ = std::stop_source();
  const std::stop_token stop = preview_stop_.get_token();
  using Answer = std::variant<ProjectPreview, Problem>;
  const auto ask_project = [home = services_, invite, stop]() -> Answer {
    try {
      return home->volunteer().preview(invite, stop);
    } catch (const std::exception& error) {
      return problem_of(error);
    }
  };
  const auto report = [stop, done, failed](const Answer& answer) {
    if (stop.stop_requested()) return;
    std::holds_alternative<Problem>(answer) ? failed(std::get<Problem>(answer))
                                            : done(std::get<ProjectPreview>(answer));
  };
  previews_.run(receiver, ask_project, report, error_reporter());
}

void VolunteerModel::save_file(const Path& file, const std::function<void()>& work) {
  if (!running()) return;
  files_.run(
      this, work, [this, file] { emit success_reported(tr("Saved %1").arg(Wording::path(file))); }, error_reporter());
}

void VolunteerModel::export_history(const HistoryFilter& filter, const Path& file) {
  // The export opens its own History, so that a long export does not hold up the pages.
  save_file(file, [=, home = services_] { export_history_csv(History(home->home().history_file()), filter, file); });
}

void VolunteerModel::save_diagnostics(const Path& file) {
  save_file(file, [file, home = services_] {
    write_file_durably(file, diagnostics(home->volunteer().view(), home->home().folder()));
  });
}

void VolunteerModel::back_up_identity(const Path& file) {
  save_file(file, [file, home = services_] { home->home().back_up_identity(file); });
}

void VolunteerModel::restore_identity(const Path& file) {
  if (!running() && phase_ != Phase::failed) return;
  shut_down_services();
  const auto restored = [this](const std::optional<Path>& replaced) {
    emit success_reported(
        replaced ? tr("Your identity is restored. The previous one is saved as %1").arg(Wording::path(*replaced))
                 : tr("Your identity is restored."));
  };
  projects_.run(this, [this, file] { return Home(options_.home).restore_identity(file); }, restored, error_reporter());
  open();
  emit changed();
}

}  // namespace lullwork
