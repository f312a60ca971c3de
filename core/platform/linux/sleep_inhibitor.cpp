#include "core/platform/linux/sleep_inhibitor.h"

#include "core/base/text/translation.h"

namespace lullwork {
namespace {

constexpr BusObject gnome{"org.gnome.SessionManager", "/org/gnome/SessionManager", "org.gnome.SessionManager"};
constexpr uint32_t gnome_suspend_flag = 4;
// KDE and Xfce offer this service.
constexpr BusObject power_management{"org.freedesktop.PowerManagement", "/org/freedesktop/PowerManagement/Inhibit",
                                     "org.freedesktop.PowerManagement.Inhibit"};
constexpr BusObject logind{"org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager"};

// The text is made printable because libdbus aborts the process on malformed UTF-8.
std::string reason() { return printable(translate("platform", "Training a model").text()); }

}  // namespace

// logind's "sleep" lock would also refuse the user's own request to sleep, so the "idle" lock is used. The idle daemons
// of Wayland desktops take that lock as a reason not to lock the screen. logind is therefore not asked there, since a
// PC that sleeps is better than one left unlocked.
SleepInhibitor::SleepInhibitor(const Surroundings& surroundings)
    : session_(surroundings.session_bus),
      system_(surroundings.system_bus),
      may_use_logind_(!surroundings.wayland_session) {}

bool SleepInhibitor::hold() {
  if (!hold_through_desktop()) return may_use_logind_ && hold_through_logind();
  // logind's lock is dropped, because KDE would keep the screen on for it.
  lock_ = BusReply();
  return true;
}

void SleepInhibitor::release() {
  session_.disconnect();
  system_.disconnect();
  desktop_.clear();
  lock_ = BusReply();
}

bool SleepInhibitor::hold_through_desktop() {
  for (const BusObject* const desktop : {&gnome, &power_management}) {
    const std::string instance = session_.instance_of(*desktop);
    if (instance.empty()) continue;
    if (instance == desktop_) return true;
    const BusReply cookie =
        desktop == &gnome ? session_.call(gnome, "Inhibit", {"lullwork", 0U, reason().c_str(), gnome_suspend_flag})
                          : session_.call(power_management, "Inhibit", {"Lullwork", reason().c_str()});
    if (!cookie) continue;
    desktop_ = instance;
    return true;
  }
  return false;
}

bool SleepInhibitor::hold_through_logind() {
  const std::string instance = system_.instance_of(logind);
  if (instance.empty()) return false;
  if (!lock_ || instance != logind_) {
    lock_ = system_.call(logind, "Inhibit", {"idle", "Lullwork", reason().c_str(), "block"});
    logind_ = instance;
  }
  return static_cast<bool>(lock_);
}

}  // namespace lullwork
