// These are the steps that the tests of the Discover page share.
#pragma once

#include "tests/support/network/static_site.h"
#include "tests/ui/driver.h"

namespace lullwork {

// Lists the projects on the site as `lullwork directory` would, and gives the home that list in its settings.
void give_list(const Path& home, StaticSite& site, const std::vector<const TestProject*>& projects);
QString listing_of(const TestProject& project);

}  // namespace lullwork
