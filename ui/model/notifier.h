// Notices what is worth a notification: a finished project, stopped work, a milestone.
#pragma once

#include <set>

#include "core/base/hex_id.h"
#include "ui/model/volunteer_model.h"

namespace lullwork {

class Notifier : public QObject {
  Q_OBJECT

 public:
  explicit Notifier(VolunteerModel& model);

 signals:
  // Only while notifications are on, and news that comes during a game waits for its end.
  void news(const QString& title, const QString& text);

 private:
  struct Seen {
    bool finished = false;
    bool stopped = false;
  };

  void look_at_projects();
  void look_at_milestones();
  void deliver();

  VolunteerModel& model_;
  std::map<PublicKey, Seen> projects_;
  // Absent until the first reading, whose milestones are old news.
  std::optional<std::set<std::string>> milestones_;
  int64_t revision_ = -1;
  bool reading_ = false;
  // By title, so that a long game ends with a few notifications at most.
  std::map<QString, QString> waiting_;
};

}  // namespace lullwork
