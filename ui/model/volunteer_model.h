// The volunteer as the window sees it: a view to read, and commands that return at once.
#pragma once

#include <QTimer>
#include <atomic>
#include <deque>

#include "core/volunteer/volunteer.h"
#include "ui/model/background.h"

namespace lullwork {

class OpenHome;

class VolunteerModel : public QObject {
  Q_OBJECT

 public:
  enum class Phase : uint8_t { opening, running, failed, closing };
  using Change = std::function<void(Preferences&)>;

  explicit VolunteerModel(VolunteerOptions options);
  // Waits for the volunteer's end, unless close() has seen to it.
  ~VolunteerModel() override;

  Phase phase() const { return phase_; }
  bool running() const { return phase_ == Phase::running; }
  // Why the home could not be opened.
  const QString& failure() const { return failure_; }
  // A change of the settings shows in it at once, and goes again if it is refused.
  const VolunteerView& view() const { return view_; }
  const ProjectView* project(const PublicKey& key) const;
  const Path& home() const { return options_.home; }
  const RunOverrides& overrides() const { return options_.overrides; }

  void open_again();
  // Begins with closing(), and ends with closed().
  void close();
  void set_watched(bool watched);
  bool watched() const { return watched_; }

  // The commands do nothing unless it is running. What goes wrong comes back as complained().
  void change(const Change& change);
  void pause(Pause kind);
  void work_now(bool wanted);
  void work_now_for(const PublicKey& project, bool wanted);
  void use_device(const DeviceInfo& device, bool used);
  void join(const Invite& invite, bool donating, const std::string& name = "");
  void set_share(const PublicKey& project, bool donating, int64_t share);
  void leave(const PublicKey& project);
  void try_again(const PublicKey& project);

  void start_practice();
  bool practice_starting() const { return practice_starting_; }
  // Empty unless it is joined.
  const PublicKey& practice_key() const { return practice_key_; }

  // Neither function is called after cancel_preview() or the next preview.
  void preview(const Invite& invite, QObject* receiver, const std::function<void(const ProjectStatus&)>& done,
               const OnFailure& failed);
  void cancel_preview() { preview_stop_.request_stop(); }

  template <class Read, class Done>
  void read_history(QObject* receiver, const Read& read, Done done, OnFailure failed) {
    if (!running()) return;
    reads_.run(receiver, [read, &from = history()] { return read(from); }, done, std::move(failed));
  }

  // Each ends with confirmed() or complained().
  void export_history(const HistoryFilter& filter, const Path& file);
  void save_diagnostics(const Path& file);
  void back_up_identity(const Path& file);
  void restore_identity(const Path& file);

 signals:
  void changed();
  void confirmed(const QString& what);
  void complained(const QString& cause);
  void closing();
  void closed();

 private:
  const History& history() const;
  OnFailure complain();
  void open();
  void let_go();
  void command(const std::function<void(OpenHome&)>& work);
  void save_file(const Path& file, const std::function<void()>& work);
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
  std::atomic<bool> stale_ = false;
  QTimer rest_;

  // The thread of `projects_` alone touches the owner, and the window's thread alone the pointer.
  std::unique_ptr<OpenHome> owned_;
  OpenHome* open_ = nullptr;

  // Apart, so that nothing slow stands between a click on Pause and the volunteer.
  Background settings_;
  Background previews_{4};
  Background reads_;
  Background files_;
  Background projects_;
};

}  // namespace lullwork
