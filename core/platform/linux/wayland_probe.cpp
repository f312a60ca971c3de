#include "core/platform/linux/wayland_probe.h"

#include <ext-idle-notify-client-header.h>
#include <wayland-client.h>

#include <algorithm>
#include <map>

#include "core/base/clock.h"

// This file must follow the protocol's header, whose declarations give its tables external linkage.
#include <ext-idle-notify-private-code.h>

namespace lullwork {
namespace {

// The compositor reports a seat as idle after this long without input.
constexpr uint32_t idle_threshold_ms = 1000;

using WaylandDisplay = std::unique_ptr<wl_display, void (*)(wl_display*)>;

}  // namespace

class WaylandProbe::Connection {
 public:
  explicit Connection(WaylandDisplay display)
      : display_(std::move(display)), registry_(wl_display_get_registry(display_.get())) {
    static constexpr wl_registry_listener listener{
        .global = [](void* self, wl_registry*, uint32_t name, const char* interface,
                     uint32_t) { static_cast<Connection*>(self)->add(name, interface); },
        .global_remove = [](void* self, wl_registry*,
                            uint32_t name) { static_cast<Connection*>(self)->seats_.erase(name); }};
    wl_registry_add_listener(registry_.get(), &listener, this);
  }

  // Handles the pending events. Returns false once the compositor is gone.
  bool dispatch_events() {
    if (wl_display_roundtrip(display_.get()) < 0) return false;
    for (auto& [name, seat] : seats_) {
      if (notifier_ && !seat.notification) subscribe(seat);
    }
    wl_display_flush(display_.get());
    return true;
  }

  std::optional<double> idle_seconds() const {
    if (!notifier_) return std::nullopt;
    std::optional<double> shortest;
    for (const auto& [name, seat] : seats_) {
      const double seconds = seat.idle ? seat.idle->seconds() + (idle_threshold_ms / 1000.0) : 0;
      shortest = std::min(shortest.value_or(seconds), seconds);
    }
    return shortest;
  }

 private:
  template <class Object>
  struct ProxyDeleter {
    void operator()(Object* object) const { wl_proxy_destroy(reinterpret_cast<wl_proxy*>(object)); }
  };

  template <class Object>
  using WaylandProxy = std::unique_ptr<Object, ProxyDeleter<Object>>;

  struct WaylandSeat {
    WaylandProxy<wl_seat> seat;
    WaylandProxy<ext_idle_notification_v1> notification;
    std::optional<Stopwatch> idle;
  };

  void add(uint32_t name, std::string_view interface) {
    if (interface == wl_seat_interface.name) {
      seats_[name].seat.reset(static_cast<wl_seat*>(wl_registry_bind(registry_.get(), name, &wl_seat_interface, 1)));
    } else if (interface == ext_idle_notifier_v1_interface.name && !notifier_) {
      notifier_.reset(static_cast<ext_idle_notifier_v1*>(
          wl_registry_bind(registry_.get(), name, &ext_idle_notifier_v1_interface, 1)));
    }
  }

  // The request of protocol version 1 also counts a window that keeps the screen on as activity. That is wanted,
  // because no other probe sees a native Wayland game or film.
  void subscribe(WaylandSeat& seat) {
    static constexpr ext_idle_notification_v1_listener seat_listener{
        .idled = [](void* data, ext_idle_notification_v1*) { static_cast<WaylandSeat*>(data)->idle.emplace(); },
        .resumed = [](void* data, ext_idle_notification_v1*) { static_cast<WaylandSeat*>(data)->idle.reset(); }};
    seat.notification.reset(
        ext_idle_notifier_v1_get_idle_notification(notifier_.get(), idle_threshold_ms, seat.seat.get()));
    ext_idle_notification_v1_add_listener(seat.notification.get(), &seat_listener, &seat);
  }

  WaylandDisplay display_;
  WaylandProxy<wl_registry> registry_;
  WaylandProxy<ext_idle_notifier_v1> notifier_;
  std::map<uint32_t, WaylandSeat> seats_;
};

WaylandProbe::WaylandProbe(std::string socket) : socket_(std::move(socket)) {}

WaylandProbe::~WaylandProbe() = default;

std::optional<double> WaylandProbe::read() {
  if (!connection_) {
    WaylandDisplay display(socket_.empty() ? nullptr : wl_display_connect(socket_.c_str()), &wl_display_disconnect);
    if (!display) return std::nullopt;
    connection_ = std::make_unique<Connection>(std::move(display));
  }
  if (connection_->dispatch_events()) return connection_->idle_seconds();
  connection_.reset();
  return std::nullopt;
}

}  // namespace lullwork
