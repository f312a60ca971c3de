// The AwayTracker notices when the user comes back to the window, and says what has happened since they last saw it.
#pragma once

#include "core/volunteer/history/away_summary.h"
#include "ui/model/volunteer_model.h"

namespace lullwork {

class AwayTracker : public QObject {
  Q_OBJECT

 public:
  explicit AwayTracker(VolunteerModel& model);

  // The list is empty if nothing has happened, and after dismiss().
  std::vector<AwayChange> changes() const;
  void dismiss();

 signals:
  void changed();

 private:
  void load();
  void save(const LastSeen& seen);
  void follow_presence(bool is_present);

  VolunteerModel& model_;
  bool is_loading_ = false;
  bool is_present_ = false;
  // This is what the user saw last. It is absent until it has been loaded.
  std::optional<LastSeen> seen_;
  // These two are from the start and the end of the last absence.
  LastSeen before_;
  LastSeen on_return_;
  TaskQueue files_;
};

}  // namespace lullwork
