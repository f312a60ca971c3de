#include "core/owner/watch/project_watcher.h"

#include "core/owner/watch/event_file.h"

namespace lullwork {
namespace {

constexpr double watch_seconds = 1;

// A failure is logged once, however often it repeats.
void repeat_until_stopped(const std::function<void()>& action, const std::string& failure, const Log& log,
                          const std::stop_token& stop) {
  std::string last_cause;
  for (bool is_last = false; !is_last;) {
    is_last = !sleep_for(watch_seconds, stop);
    try {
      action();
      last_cause.clear();
    } catch (const std::exception& error) {
      if (std::exchange(last_cause, error.what()) != error.what()) log(formatted("{} {}", failure, error.what()));
    }
  }
}

}  // namespace

ProjectWatcher::ProjectWatcher(const ProjectFolder& project, Service& service, Log log)
    : folder_(std::filesystem::absolute(project.path())),
      service_(service),
      log_(std::move(log)),
      webhook_(project.settings().webhook),
      status_(service.status()),
      // What the project had met before the server started has been reported already.
      reported_(webhook_event_of(status_)),
      event_writer_(
          [this, ledger = project.ledger_file()](const std::stop_token& stop) { write_events(ledger, stop); }),
      reporter_([this](const std::stop_token& stop) {
        repeat_until_stopped([&] { report_changes(stop); }, "The webhook was not called.", log_, stop);
      }) {}

void ProjectWatcher::write_events(const Path& ledger_file, const std::stop_token& stop) const {
  EventFile file(ProjectFolder::tensorboard_in(folder_));
  std::optional<Ledger> ledger;
  repeat_until_stopped([&] { file.follow(ledger ? *ledger : ledger.emplace(ledger_file)); },
                       "The TensorBoard file was not written.", log_, stop);
}

std::optional<WebhookEvent> ProjectWatcher::current_event() {
  try {
    service_.require_healthy();
  } catch (const std::exception& error) {
    status_.problem = error.what();
    return WebhookEvent::failed;
  }
  status_ = service_.status();
  return webhook_event_of(status_);
}

void ProjectWatcher::report_changes(const std::stop_token& stop) {
  const std::optional<WebhookEvent> event = current_event();
  if (std::exchange(reported_, event) == event || !event) return;
  try {
    webhook_ = ProjectFolder(folder_).settings().webhook;
  } catch (const Error& error) {
    log_(formatted("{} The server keeps the webhook that it has.", error.what()));
  }
  if (!webhook_.empty()) post_to_webhook(webhook_, webhook_message(*event, status_), stop);
}

}  // namespace lullwork
