#include "ui/pages/projects/projects_page.h"

#include "ui/pages/projects/join_card.h"
#include "ui/pages/projects/practice_card.h"
#include "ui/pages/projects/project_card.h"

namespace lullwork {

ProjectsPage::ProjectsPage(VolunteerModel& model)
    : Page(model), join_(new JoinCard(model)), practice_(new PracticeCard(model)) {
  add({new Label(tr("Projects"), TextStyle::title), join_, cards_.layout(), practice_, LayoutItem::spacer()});
  connect(practice_, &PracticeCard::started, this, [this] { emit page_wanted(PageId::overview); });
}

void ProjectsPage::open_invite(const QString& text) { join_->open_invite(text); }

void ProjectsPage::refresh() {
  for (const ProjectView& project : view().projects) {
    const PublicKey& key = project.joined.invite.project_key;
    cards_.get_or_create(key.hex(), model(), key).show_project(project);
  }
  cards_.remove_unused();
  practice_->refresh();
}

}  // namespace lullwork
