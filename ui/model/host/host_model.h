// The owner's side of the app as the window sees it: a view to read, and commands that return at once.
#pragma once

#include <map>

#include "core/owner/models/export_project.h"
#include "ui/model/host/host_view.h"
#include "ui/model/host/project_maker.h"

namespace lullwork {

class HostDesk;

class HostModel : public QObject {
  Q_OBJECT

 public:
  // What a command is about. Each keeps the problem of its latest.
  enum class Topic : uint8_t { opening, serving, steering, invites, volunteers, extending, exporting };

  // It touches no file and starts no thread before recall().
  explicit HostModel(const Path& home);
  // Waits for the server's end, and for an export's.
  ~HostModel() override;

  // Goes on with what was hosted when the app ended. Only the first call counts.
  void recall();
  // Does so only in a home that has hosted, so that a volunteer pays for no thread.
  void recall_if_used();
  void set_watched(bool watched);

  const HostView& view() const { return view_; }
  ProjectMaker& maker() { return maker_; }
  QString problem(Topic topic) const { return problems_.contains(topic) ? problems_.at(topic) : QString(); }
  bool busy(Topic topic) const { return pending_.contains(topic) && pending_.at(topic) > 0; }
  // The limited invite that was made last, which cannot be looked up again.
  const QString& new_link() const { return new_link_; }
  // What the last export wrote, in words.
  const QString& exported() const { return exported_; }

  void open(const Path& folder);
  void close_project();
  void serve(const Hosting& hosting);
  void stop_serving();
  void set_paused(bool paused);
  void roll_back(int64_t round);
  void extend(int64_t tokens);
  void set_invite_only(bool invite_only);
  void create_invite(const InviteTerms& terms);
  void revoke_invite(int64_t id);
  void set_banned(const PublicKey& key, bool banned);
  void set_name_hidden(const PublicKey& key, bool hidden);
  void search_volunteers(const QString& text);
  void export_model(const Path& target, ExportFormat format, const RoundChoice& round);
  void cancel_export();
  bool cancelling_export() const { return export_stop_.stop_requested(); }

 signals:
  void changed();
  // The project should be served, and is not. It comes only while nobody looks at the page.
  void interrupted(const QString& why);

 private:
  using Work = std::function<void(HostDesk&)>;

  void command(Topic topic, const Work& work, const std::function<void()>& then = [] {});
  void begin(Topic topic);
  void end(Topic topic, const QString& problem);
  void tell_if_failed(Topic topic);
  void look();
  void look_later();

  bool recalled_ = false;
  bool asked_if_used_ = false;
  bool watched_ = false;
  HostView view_;
  std::map<Topic, QString> problems_;
  std::map<Topic, int> pending_;
  QString new_link_;
  QString exported_;
  std::stop_source export_stop_;
  QTimer next_look_;
  ProjectMaker maker_;
  // The thread of `desk_work_` alone touches it.
  std::unique_ptr<HostDesk> desk_;
  Background desk_work_;
  Background exports_;
};

}  // namespace lullwork
