// This is the view model of the volunteer. It offers a view to read, and commands that return at once.
#pragma once

#include <QTimer>
#include <atomic>
#include <deque>

#include "core/volunteer/volunteer.h"
#include "ui/model/conditions.h"
#include "ui/model/task_queue.h"

namespace lullwork {

class HomeServices;
class ModelSaves;

using OnProblem = std::function<void(const Problem&)>;

class VolunteerModel : public QObject {
  Q_OBJECT

 public:
  enum class Phase : uint8_t { opening, running, failed, closing };
  using Change = std::function<void(Preferences&)>;

  explicit VolunteerModel(VolunteerOptions options);
  // Waits until the volunteer has ended, unless close() has already ended it.
  ~VolunteerModel() override;

  Phase phase() const { return phase_; }
  bool running() const { return phase_ == Phase::running; }
  // Returns the reason why the home could not be opened.
  const QString& failure() const { return failure_; }
  // A changed setting shows in the view at once, and is reverted if the volunteer refuses it.
  const VolunteerView& view() const { return view_; }
  const ProjectView* project(const PublicKey& key) const;
  const Path& home() const { return options_.home; }
  const RunOverrides& overrides() const { return options_.overrides; }

  // Returns false if this build has no address at which to look for a new version.
  bool can_check_for_updates() const { return !options_.version_file.empty(); }

  void open_again();
  // Ends the volunteer. It emits closing() at once, and closed() when the volunteer has ended.
  void close();
  void set_watched(bool watched);
  bool watched() const { return watched_; }

  // The commands do nothing unless the volunteer is running. They report errors through error_reported().
  void change(const Change& change);
  void pause(Pause kind);
  void work_now(bool wanted);
  void work_now_for(const PublicKey& project, bool wanted);
  // Starts a project by hand once it has been joined. While no GPU can train, the CPU works for it.
  void train_here_now(const PublicKey& project);
  void use_device(const DeviceInfo& device, bool used);
  void join(const Invite& invite, bool donating, const std::string& name = "");
  void set_share(const PublicKey& project, bool donating, int64_t share);
  void leave(const PublicKey& project);
  void try_again(const PublicKey& project);
  void set_hosting(bool hosting);
  void refresh_lists(ListRefresh which);
  void delete_model(const PublicKey& project);
  // Brings this PC's copy of the model up to date. Unless the request is stopped, `ended` is then called, with an empty
  // problem if that worked. An earlier copy outlasts a failure.
  void update_model(const PublicKey& project, const ModelRequest& request, QObject* receiver, const OnProblem& ended);
  ModelSaves& saves() const { return *saves_; }

  void start_practice();
  bool practice_starting() const { return practice_starting_; }
  // The key is empty unless the practice project has been joined.
  const PublicKey& practice_key() const { return practice_key_; }

  // Asks a project about itself. Neither callback is called after cancel_preview() or the next preview().
  void preview(const Invite& invite, QObject* receiver, const std::function<void(const ProjectPreview&)>& done,
               const OnProblem& failed);
  void cancel_preview() { preview_stop_.request_stop(); }

  template <class Read, class Done>
  void read_history(QObject* receiver, const Read& read, Done done, OnFailure failed) {
    if (!running()) return;
    reads_.run(receiver, [read, &from = history()] { return read(from); }, done, std::move(failed));
  }

  // Each of these commands ends with success_reported() or error_reported().
  void export_history(const HistoryFilter& filter, const Path& file);
  void save_file(const Path& file, const std::function<void()>& work);
  void save_diagnostics(const Path& file);
  void back_up_identity(const Path& file);
  void restore_identity(const Path& file);

 signals:
  void changed();
  void success_reported(const QString& what);
  void error_reported(const QString& cause);
  // A card asks for the Chat page. The source is as ChatSource::key.
  void chat_wanted(const QString& source);
  void closing();
  void closed();

 private:
  const History& history() const;
  OnFailure error_reporter();
  void open();
  void shut_down_services();
  void command(const std::function<void(HomeServices&)>& work);

  void refresh_if_stale();
  void refresh();

  VolunteerOptions options_;
  Phase phase_ = Phase::opening;
  QString failure_;
  VolunteerView view_;
  std::deque<Change> unsaved_;
  bool watched_ = false;
  bool practice_starting_ = false;
  PublicKey practice_key_;
  std::stop_source preview_stop_;
  std::stop_source downloads_stop_;
  std::atomic<bool> stale_ = false;
  QTimer throttle_;

  // Only the thread of `projects_` uses `owned_`, and only the window's thread uses `services_`.
  std::unique_ptr<HomeServices> owned_;
  HomeServices* services_ = nullptr;

  // The queues are separate, so that no slow task stands between a click on Pause and the volunteer.
  TaskQueue settings_;
  TaskQueue previews_{4};
  TaskQueue reads_;
  TaskQueue files_;
  TaskQueue downloads_;
  TaskQueue projects_;
  std::unique_ptr<ModelSaves> saves_;
};

}  // namespace lullwork
