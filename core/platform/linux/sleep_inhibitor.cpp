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
std::string inhibit_reason() { return printable(translate("platform", "Training a model").text()); }

}  // namespace

// logind's "sleep" lock would also refuse the user's own request to sleep, so the "idle" lock is used. The idle daemons
// of Wayland desktops take that lock as a reason not to lock the screen. logind is therefore not asked there, since a
// PC that sleeps is better than one left unlocked.
SleepInhibitor::SleepInhibitor(const ProbeConfig& config)
    : session_(config.session_bus), system_(config.system_bus), may_use_logind_(!config.wayland_session) {}

bool SleepInhibitor::acquire() {
  if (!acquire_from_desktop()) return may_use_logind_ && acquire_from_logind();
  // logind's lock is dropped, because KDE would keep the screen on for it.
  lock_ = BusReply();
  return true;
}

void SleepInhibitor::release() {
  session_.disconnect();
  system_.disconnect();
  desktop_instance_.clear();
  lock_ = BusReply();
}

bool SleepInhibitor::acquire_from_desktop() {
  for (const BusObject* const desktop : {&gnome, &power_management}) {
    const std::string instance = session_.instance_of(*desktop);
    if (instance.empty()) continue;
    if (instance == desktop_instance_) return true;
    const BusReply cookie =
        desktop == &gnome
            ? session_.call(gnome, "Inhibit", {"lullwork", 0U, inhibit_reason().c_str(), gnome_suspend_flag})
            : session_.call(power_management, "Inhibit", {"Lullwork", inhibit_reason().c_str()});
    if (!cookie) continue;
    desktop_instance_ = instance;
    return true;
  }
  return false;
}

bool SleepInhibitor::acquire_from_logind() {
  const std::string instance = system_.instance_of(logind);
  if (instance.empty()) return false;
  if (!lock_ || instance != logind_instance_) {
    lock_ = system_.call(logind, "Inhibit", {"idle", "Lullwork", inhibit_reason().c_str(), "block"});
    logind_instance_ = instance;
  }
  return static_cast<bool>(lock_);
}

}  // namespace lullwork
