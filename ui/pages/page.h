// Page is the base class of all pages. A page scrolls, and follows the model only while it is visible.
#pragma once

#include <QScrollArea>

#include "core/base/enum_names.h"
#include "ui/look/share_picture.h"
#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

enum class PageId : uint8_t {
  overview,
  discover,
  projects,
  chat,
  statistics,
  history,
  host,
  settings,
  welcome,
  opening
};
// These are the pages' object names. A page's button in the sidebar has the same name after "nav_".
constexpr auto enum_names(PageId /*tag*/) {
  return std::array{"overview", "discover", "projects", "chat",    "statistics",
                    "history",  "host",     "settings", "welcome", "opening"};
}

class Page : public QScrollArea {
  Q_OBJECT

 public:
  explicit Page(VolunteerModel& model, int widest = 1180);

  // Offers to join the project whose invite is in the text. Pages that cannot join a project ignore the call.
  virtual void open_invite(const QString& /*text*/) {}

  // The Chat page chooses this model, and other pages ignore the call.
  virtual void open_chat(const QString& /*source*/) {}

 signals:
  void page_wanted(PageId page);

 protected:
  virtual void refresh() = 0;

  VolunteerModel& model() const { return model_; }
  const VolunteerView& view() const { return model_.view(); }
  void add(std::initializer_list<LayoutItem> items) const { add_items(*body_, items); }
  void showEvent(QShowEvent* event) override;

 private:
  VolunteerModel& model_;
  QBoxLayout* body_ = stack({}, gap);
};

// Returns the page on which the user best finds a project: Discover if there is a list, and else Projects.
PageId page_to_find_projects(const VolunteerView& view);

// Returns the joined projects as choices for a combo box.
std::vector<Choice> project_choices(const VolunteerView& view);

// Puts the picture on the clipboard, and offers to save it as a file.
void share_picture(VolunteerModel& model, QWidget* parent, const SharedFigures& figures);

// Puts a message with the invite link on the clipboard, and confirms that in a toast.
void copy_invite(VolunteerModel& model, const ProjectStatus& project, const std::string& link);

}  // namespace lullwork
