// ProbeConfig tells the probes where to look: at this session's display and buses, and in the kernel's folders.
#pragma once

#include "core/base/files/files.h"
#include "core/platform/pc_watcher.h"
#include "core/platform/probe_thread.h"

namespace lullwork {

// A probe whose address is empty connects to nothing.
struct ProbeConfig {
  std::string x11_display;
  std::string wayland_socket;
  bool wayland_session = false;
  std::string session_bus;
  std::string system_bus;
  Path power_supplies = "/sys/class/power_supply";
  Path input_devices = "/dev/input";
  Path pci_devices = "/sys/bus/pci/devices";
  // This folder lists each process's open files.
  Path proc_folder = "/proc";
  // This is true if processes have other ids here than on the PC as a whole.
  bool in_container = false;
  ProbeTimeouts timeouts;
};

// Takes the addresses from this process's environment variables.
ProbeConfig probe_config_from_environment();

std::unique_ptr<PcWatcher> watch_pc(const ProbeConfig& config);

std::vector<std::string> find_gpu_vendors(const Path& pci_devices);

}  // namespace lullwork
