#include "core/volunteer/discovery/project_fit.h"

#include <algorithm>

#include "core/base/text/translation.h"
#include "core/base/version.h"
#include "core/volunteer/policy/policy.h"

namespace lullwork {
namespace {

// A CPU trains a larger model too slowly to keep up with a round.
constexpr int64_t max_cpu_parameters = 20'000'000;

}  // namespace

ProjectFit fit_of(const ProjectStatus& project, const VolunteerView& view) {
  using Kind = ProjectFit::Kind;
  if (project.finished()) return {Kind::unsuitable, translate("lists", "This project has finished.").text()};
  if (is_older(this_version(), project.oldest_client))
    return {Kind::unsuitable, translate("lists", "This project needs a newer Lullwork.").text()};
  DiskSpace disk{.free = view.free_disk_bytes};
  for (const ProjectView& joined : view.projects) disk.used += joined.disk_bytes;
  const bool has_device = std::ranges::any_of(view.devices, &DeviceView::enabled);
  std::string obstacle;
  // The GPUs come first, and the CPU last.
  for (const DeviceView& device : view.devices) {
    if (!device.enabled && (has_device || device.info.gpu)) continue;
    const std::string reason = why_project_does_not_fit(project.costs, device.info, 0, view.preferences, disk, 0);
    if (obstacle.empty()) obstacle = reason;
    if (!reason.empty()) continue;
    if (device.info.gpu) return {Kind::fits, translate("lists", "It fits your {}.").with(device.info.name)};
    if (project.parameters > max_cpu_parameters) {
      if (!device.enabled)
        return {Kind::unsuitable, translate("lists", "It needs a GPU, and none is switched on.").text()};
      return {Kind::slow, translate("lists", "It would be very slow on your CPU.").text()};
    }
    return {device.enabled ? Kind::fits : Kind::needs_cpu,
            translate("lists", "It is small enough for your CPU.").text()};
  }
  return {Kind::unsuitable, obstacle};
}

bool has_something_to_train(const VolunteerView& view) {
  return std::ranges::any_of(view.projects, [](const ProjectView& project) {
    const bool is_paused = project.status && project.status->state == ProjectState::paused;
    return project.donation.has_device && !project.joined.practice && project.unreachable.empty() && !is_paused;
  });
}

const ListedProject* choose_project_to_help(const VolunteerView& view, const std::set<PublicKey>& ever_joined) {
  const ListedProject* best = nullptr;
  for (const ListView& each : view.lists) {
    if (!each.list) continue;
    for (const ListedProject& project : each.list->projects) {
      const ProjectStatus& status = project.status;
      const bool is_open =
          project.online && status.state != ProjectState::paused && !ever_joined.contains(project.invite.project_key);
      if (!is_open || fit_of(status, view).kind != ProjectFit::Kind::fits) continue;
      if (best == nullptr || status.volunteers < best->status.volunteers) best = &project;
    }
  }
  return best;
}

}  // namespace lullwork
