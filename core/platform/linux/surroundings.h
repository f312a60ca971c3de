// ProbeConfig tells the probes where to look: at this session's display and buses, and in the kernel's folders.
#pragma once

#include "core/base/files/files.h"
#include "core/platform/pc_watcher.h"
#include "core/platform/probe_thread.h"

namespace lullwork {

// A probe whose address is empty connects to nothing.
struct Surroundings {
  std::string x11_display;
  std::string wayland_socket;
  bool wayland_session = false;
  std::string session_bus;
  std::string system_bus;
  Path power_supplies = "/sys/class/power_supply";
  Path input_devices = "/dev/input";
  Path pci_devices = "/sys/bus/pci/devices";
  // This folder lists each process's open files.
  Path open_files = "/proc";
  // This is true if processes have other ids here than on the PC as a whole.
  bool in_container = false;
  Patience patience;
};

// Takes the addresses from this process's environment variables.
Surroundings find_surroundings();

std::unique_ptr<PcWatcher> watch_pc(const Surroundings& surroundings);

std::vector<std::string> find_card_makers(const Path& pci_devices);

}  // namespace lullwork
