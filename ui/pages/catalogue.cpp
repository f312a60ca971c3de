#include "ui/pages/catalogue.h"

#include "ui/pages/chat/chat_page.h"
#include "ui/pages/discover/discover_page.h"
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
Page* make_page(VolunteerModel& model) {
  return new Kind(model);
}

}  // namespace

std::vector<PageEntry> page_catalogue(HostModel& host, AwayTracker& away) {
  const auto make_overview = [&away](VolunteerModel& model) { return new OverviewPage(model, away); };
  const auto make_chat = [&host](VolunteerModel& model) { return new ChatPage(model, host); };
  const auto make_host = [&host](VolunteerModel& model) { return new HostPage(model, host); };
  return {{PageId::overview, OverviewPage::tr("Overview"), "moon", make_overview},
          {PageId::discover, DiscoverPage::tr("Discover"), "discover", make_page<DiscoverPage>},
          {PageId::projects, ProjectsPage::tr("Projects"), "projects", make_page<ProjectsPage>},
          {PageId::chat, ChatPage::tr("Chat"), "chat", make_chat},
          {PageId::statistics, StatisticsPage::tr("Statistics"), "statistics", make_page<StatisticsPage>},
          {PageId::history, HistoryPage::tr("History"), "history", make_page<HistoryPage>},
          {PageId::host, HostPage::tr("Host"), "host", make_host},
          {PageId::settings, SettingsPage::tr("Settings"), "settings", make_page<SettingsPage>},
          {.id = PageId::welcome, .make = make_page<WelcomePage>},
          {.id = PageId::opening, .make = make_page<OpeningPage>}};
}

}  // namespace lullwork
