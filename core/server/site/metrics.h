// A project's figures in Prometheus's text format.
#pragma once

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

// No series is about one person, so their number does not grow with the crowd.
std::string render_metrics(const ProjectStatus& status, const std::vector<Person>& people);

}  // namespace lullwork
