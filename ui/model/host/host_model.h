// This is the view model of the Host page. It offers a view to read, and commands that return at once.
#pragma once

#include <map>

#include "core/owner/host/host_view.h"
#include "core/owner/models/export_project.h"
#include "ui/model/host/project_wizard.h"

namespace lullwork {

class HostController;

class HostModel : public QObject {
  Q_OBJECT

 public:
  // Every command belongs to one of these groups. Each group keeps the error of its latest command.
  enum class Operation : uint8_t {
    opening,
    serving,
    controlling,
    invites,
    volunteers,
    extending,
    exporting,
    describing
  };

  // The model touches no file and starts no thread before restore().
  explicit HostModel(const Path& home);
  // Waits until the server and any export have ended.
  ~HostModel() override;

  // Reopens the project that was open when the app ended, and serves it if it was served then. Later calls do nothing.
  void restore();
  // Calls restore() only if this home has hosted before, so that a mere volunteer pays for no extra thread.
  void restore_if_used();
  void set_watched(bool watched);

  const HostView& view() const { return view_; }
  ProjectWizard& wizard() { return wizard_; }
  QString problem(Operation operation) const {
    return problems_.contains(operation) ? problems_.at(operation) : QString();
  }
  bool busy(Operation operation) const { return pending_.contains(operation) && pending_.at(operation) > 0; }
  // Returns the link of the invite that was created last. The project cannot show that link again.
  const QString& new_link() const { return new_link_; }
  // Returns a sentence that says what the last export wrote.
  const QString& exported() const { return exported_; }
  // Returns the round of the last export, if the owner chose that by its number.
  std::optional<int64_t> exported_round() const { return exported_.isEmpty() ? std::nullopt : exported_round_; }
  const Path& exported_path() const { return exported_path_; }
  // Tells how creating the open project changed its tokenizer. It is empty if nothing changed, or once it is dismissed.
  const QString& tokenizer_note() const { return tokenizer_note_; }

  void open(const Path& folder);
  void dismiss_tokenizer_note();
  void close_project();
  void serve(const HostingConfig& hosting);
  void stop_serving();
  void set_paused(bool paused);
  void roll_back(int64_t round);
  void extend(int64_t tokens);
  void finish();
  void change_about(const About& about);
  // The function runs on another thread, and returns the bytes of a PNG file, or none.
  void change_icon(const std::function<std::string()>& make_icon);
  void set_invite_only(bool invite_only);
  void create_invite(const InviteTerms& terms);
  void revoke_invite(int64_t id);
  void set_banned(const PublicKey& key, bool banned);
  void set_name_hidden(const PublicKey& key, bool hidden);
  // Lists only the volunteers whose name or team contains the text, or whose key starts with it.
  void search_volunteers(const QString& text);
  void export_model(const Path& target, ExportFormat format, const RoundChoice& round,
                    WeightType type = WeightType::f32);
  void cancel_export();
  bool cancelling_export() const { return export_stop_.stop_requested(); }

 signals:
  void changed();
  // The project should be served, but is not. This is emitted only while the Host page is hidden.
  void interrupted(const QString& why);

 private:
  using Work = std::function<void(HostController&)>;

  void command(Operation operation, const Work& work, const std::function<void()>& then = [] {});
  void set_view(const HostView& view);
  void begin(Operation operation);
  void end(Operation operation, const QString& problem);
  void report_if_failed(Operation operation);
  void poll();
  void schedule_poll();

  bool restored_ = false;
  bool checked_if_used_ = false;
  bool watched_ = false;
  HostView view_;
  std::map<Operation, QString> problems_;
  std::map<Operation, int> pending_;
  QString new_link_;
  QString exported_;
  Path exported_path_;
  std::optional<int64_t> exported_round_;
  QString tokenizer_note_;
  std::stop_source export_stop_;
  QTimer poll_timer_;
  ProjectWizard wizard_;
  // Only the thread of `controller_queue_` uses the controller.
  std::unique_ptr<HostController> controller_;
  TaskQueue controller_queue_;
  TaskQueue exports_;
};

}  // namespace lullwork
