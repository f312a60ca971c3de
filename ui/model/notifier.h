// The Notifier decides what deserves a notification: a finished project, stopped work, a milestone or a new version.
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
  // This is emitted only while notifications are on. A notification that arises during a game waits until the game
  // ends.
  void notification_ready(const QString& title, const QString& text);

 private:
  struct Seen {
    bool finished = false;
    bool stopped = false;
  };

  void check_projects();
  void check_milestones();
  void check_version();
  void deliver();

  VolunteerModel& model_;
  std::map<PublicKey, Seen> projects_;
  // This holds the titles of the milestones reached. It is absent until the first read, whose milestones are not
  // announced.
  std::optional<std::set<std::string>> milestones_;
  int64_t revision_ = -1;
  std::string announced_version_;
  bool reading_ = false;
  // Waiting notifications are keyed by title, so that a long game ends with only a few of them.
  std::map<QString, QString> waiting_;
};

}  // namespace lullwork
