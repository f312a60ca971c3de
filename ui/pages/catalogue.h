// This is the list of the window's pages. A new page needs a PageId and a line in this list.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class AwayTracker;
class HostModel;

struct PageEntry {
  PageId id;
  // The title and the icon are empty for a page that fills the window and has no button in the sidebar.
  QString title;
  QString icon;
  // The window calls this when the page is first shown.
  std::function<Page*(VolunteerModel&)> make;
};

std::vector<PageEntry> page_catalogue(HostModel& host, AwayTracker& away);

}  // namespace lullwork
