// This fake compositor is a Wayland server with one seat. It can also offer version 1 of ext-idle-notify.
// The protocol's interface tables come from lullwork_platform, which already compiles them.
#include <ext-idle-notify-server-header.h>
#include <unistd.h>
#include <wayland-server.h>

#include <iostream>
#include <map>
#include <utility>

#include "core/base/error.h"
#include "tests/support/linux/fake_desktop.h"

namespace lullwork {
namespace {

struct Notification {
  wl_event_source* timer = nullptr;
  int timeout_ms = 0;
  bool idle = false;
};

std::map<wl_resource*, Notification> notifications;

void destroy(wl_client* /*client*/, wl_resource* resource) { wl_resource_destroy(resource); }

void forget(wl_resource* resource) {
  wl_event_source_remove(notifications.at(resource).timer);
  notifications.erase(resource);
}

int on_timeout(void* data) {
  auto* const resource = static_cast<wl_resource*>(data);
  notifications.at(resource).idle = true;
  ext_idle_notification_v1_send_idled(resource);
  return 0;
}

void add_notification(wl_client* client, wl_resource* /*notifier*/, uint32_t id, uint32_t timeout_ms,
                      wl_resource* /*seat*/) {
  static constexpr struct ext_idle_notification_v1_interface requests{.destroy = destroy};
  wl_resource* const resource = wl_resource_create(client, &ext_idle_notification_v1_interface, 1, id);
  wl_resource_set_implementation(resource, &requests, nullptr, forget);
  wl_event_loop* const loop = wl_display_get_event_loop(wl_client_get_display(client));
  const Notification added{wl_event_loop_add_timer(loop, on_timeout, resource), static_cast<int>(timeout_ms)};
  notifications[resource] = added;
  wl_event_source_timer_update(added.timer, added.timeout_ms);
}

void bind_notifier(wl_client* client, void* /*data*/, uint32_t /*version*/, uint32_t id) {
  static constexpr struct ext_idle_notifier_v1_interface requests{.destroy = destroy,
                                                                  .get_idle_notification = add_notification};
  wl_resource_set_implementation(wl_resource_create(client, &ext_idle_notifier_v1_interface, 1, id), &requests, nullptr,
                                 nullptr);
}

void bind_seat(wl_client* client, void* /*data*/, uint32_t /*version*/, uint32_t id) {
  wl_resource_create(client, &wl_seat_interface, 1, id);
}

int on_line(int /*descriptor*/, uint32_t /*events*/, void* display) {
  if (std::string line; !std::getline(std::cin, line)) {
    wl_display_terminate(static_cast<wl_display*>(display));
    return 0;
  }
  for (auto& [resource, notification] : notifications) {
    if (std::exchange(notification.idle, false)) ext_idle_notification_v1_send_resumed(resource);
    wl_event_source_timer_update(notification.timer, notification.timeout_ms);
  }
  std::cout << "done\n" << std::flush;
  return 0;
}

}  // namespace

void run_fake_compositor(bool reports_idleness) {
  wl_display* const display = wl_display_create();
  if (wl_display_add_socket(display, nullptr) != 0) fail("Cannot listen at WAYLAND_DISPLAY.");
  wl_global_create(display, &wl_seat_interface, 1, nullptr, bind_seat);
  if (reports_idleness) wl_global_create(display, &ext_idle_notifier_v1_interface, 1, nullptr, bind_notifier);
  wl_event_loop_add_fd(wl_display_get_event_loop(display), STDIN_FILENO, WL_EVENT_READABLE, on_line, display);
  std::cout << "ready\n" << std::flush;
  wl_display_run(display);
}

}  // namespace lullwork
