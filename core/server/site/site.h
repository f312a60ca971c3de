// The public page and the metrics of a served project. It reads the ledger by itself, so visitors hold up no volunteer.
#pragma once

#include <mutex>

#include "core/base/clock.h"
#include "core/coordinator/coordinator.h"
#include "core/http/http_server.h"

namespace lullwork {

// Any thread may call it.
class Site {
 public:
  explicit Site(const ProjectSetup& setup);

  void set_link(const std::string& link);
  HttpResponse page(bool gzip);
  // An invite-only project gives all of them only to its owner's monitor.
  HttpResponse metrics(bool for_monitor);

 private:
  struct Edition {
    Stopwatch age;
    std::string html;
    std::string gzipped_html;
    std::string metrics;
    std::string public_metrics;
  };

  std::shared_ptr<const Edition> current_edition();
  std::shared_ptr<const Edition> last_edition();

  const ProjectStatus description_;
  const Workload workload_;
  // Guards the next two.
  std::mutex making_;
  Ledger ledger_;
  std::string link_;
  std::mutex swapping_;
  std::shared_ptr<const Edition> edition_;
};

}  // namespace lullwork
