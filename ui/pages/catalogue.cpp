#include "ui/pages/catalogue.h"

#include "ui/pages/history/history_page.h"
#include "ui/pages/host/host_page.h"
#include "ui/pages/opening_page.h"
#include "ui/pages/overview/overview_page.h"
#include "ui/pages/projects/projects_page.h"
#include "ui/pages/settings/settings_page.h"
#include "ui/pages/statistics/statistics_page.h"
#include "ui/pages/welcome_page.h"

namespace lullwork {
namespace {

template <class Kind>
Page* make(VolunteerModel& model) {
  return new Kind(model);
}

}  // namespace

std::vector<PageEntry> page_catalogue(HostModel& host) {
  const auto make_host = [&host](VolunteerModel& model) { return new HostPage(model, host); };
  return {{"overview", OverviewPage::tr("Overview"), "moon", make<OverviewPage>},
          {"projects", ProjectsPage::tr("Projects"), "projects", make<ProjectsPage>},
          {"statistics", StatisticsPage::tr("Statistics"), "statistics", make<StatisticsPage>},
          {"history", HistoryPage::tr("History"), "history", make<HistoryPage>},
          {"host", HostPage::tr("Host"), "host", make_host},
          {"settings", SettingsPage::tr("Settings"), "settings", make<SettingsPage>},
          {.name = "welcome", .make = make<WelcomePage>},
          {.name = "opening", .make = make<OpeningPage>}};
}

}  // namespace lullwork
