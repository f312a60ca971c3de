// A Site serves a project's public page, its icon and its metrics. It has its own connection to the ledger and caches
// what it renders, so visitors hold up no volunteer.
#pragma once

#include <mutex>

#include "core/base/clock.h"
#include "core/coordinator/ledger/ledger.h"
#include "core/coordinator/project_setup.h"
#include "core/http/http_server.h"

namespace lullwork {

// Any thread may use a Site.
class Site {
 public:
  explicit Site(const ProjectSetup& setup);

  void set_link(const std::string& link);
  HttpResponse page(bool gzip);
  HttpResponse icon() const;
  // An invite-only project gives all of its metrics only to its owner's monitor.
  HttpResponse metrics(bool for_monitor);

 private:
  struct Rendered {
    Stopwatch age;
    std::string html;
    std::string gzipped_html;
    std::string metrics;
    std::string public_metrics;
  };

  std::string icon_bytes() const { return setup_.current_icon ? setup_.current_icon() : ""; }
  std::shared_ptr<const Rendered> fresh_rendering();
  std::shared_ptr<const Rendered> last_rendering();

  const ProjectSetup setup_;
  // This mutex guards the ledger and the link.
  std::mutex render_mutex_;
  Ledger ledger_;
  std::string link_;
  // This mutex guards only the pointer, so it is never held for long.
  std::mutex swap_mutex_;
  std::shared_ptr<const Rendered> rendered_;
};

}  // namespace lullwork
