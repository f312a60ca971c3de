// A ProjectWatcher follows a served project for its owner: it writes the TensorBoard file, and calls the webhook.
#pragma once

#include <thread>

#include "core/owner/project/project_folder.h"
#include "core/owner/watch/webhook.h"
#include "core/server/service.h"

namespace lullwork {

// The watcher takes one last look as it is destroyed, so a server that stops at the project's end still reports it.
class ProjectWatcher {
 public:
  ProjectWatcher(const ProjectFolder& project, Service& service, Log log);

 private:
  void write_events(const Path& ledger_file, const std::stop_token& stop) const;
  void report_changes(const std::stop_token& stop);
  // Returns the event that the project has met, and updates `status_`.
  std::optional<WebhookEvent> current_event();

  Path folder_;
  Service& service_;
  Log log_;
  std::string webhook_;
  ProjectStatus status_;
  std::optional<WebhookEvent> reported_;
  // A receiver that is down must not hold the curves up, so each job has a thread.
  std::jthread event_writer_;
  std::jthread reporter_;
};

}  // namespace lullwork
