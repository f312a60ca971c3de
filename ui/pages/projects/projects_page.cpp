#include "ui/pages/projects/projects_page.h"

#include <ranges>

#include "ui/pages/projects/finished_card.h"
#include "ui/pages/projects/join_card.h"
#include "ui/pages/projects/practice_card.h"
#include "ui/pages/projects/project_card.h"

namespace lullwork {

ProjectsPage::ProjectsPage(VolunteerModel& model)
    : Page(model), join_(new JoinCard(model)), practice_(new PracticeCard(model)) {
  add({new Label(tr("Projects"), TextStyle::title), join_, cards_.layout(), records_.layout(), practice_,
       LayoutItem::spacer()});
  connect(practice_, &PracticeCard::started, this, [this] { emit page_wanted(PageId::overview); });
}

void ProjectsPage::open_invite(const QString& text) { join_->open_invite(text); }

void ProjectsPage::refresh() {
  for (const ProjectView& project : view().projects) {
    const PublicKey& key = project.joined.invite.project_key;
    if (!project.joined.finished || record_of(key, view()) == nullptr)
      cards_.get_or_create(key.hex(), model(), key).show_project(project);
  }
  for (const auto& record : std::views::reverse(view().finished_projects)) {
    // A project that its owner has extended is at work again.
    const ProjectView* const project = model().project(record->key);
    if (project == nullptr || project->joined.finished)
      records_.get_or_create(record->key.hex(), model(), record->key).show_record(*record);
  }
  cards_.remove_unused();
  records_.remove_unused();
  practice_->refresh();
}

}  // namespace lullwork
