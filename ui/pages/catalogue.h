// The list of the window's pages. A new page needs a line in it and nothing else.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class HostModel;

struct PageEntry {
  // The page's object name. Its button in the sidebar is "nav_" and this.
  QString name;
  // Both are empty for a page that fills the window and has no button.
  QString title;
  QString icon;
  // Called when the page is first shown.
  std::function<Page*(VolunteerModel&)> make;
};

std::vector<PageEntry> page_catalogue(HostModel& host);

}  // namespace lullwork
