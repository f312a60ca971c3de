#include "core/volunteer/work/session/session_context.h"

#include <utility>

#include "core/base/process/this_process.h"
#include "core/base/text/translation.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

// Two PCs that share an identity must not take each other's leases. The hash keeps the PC's name private.
std::string alias_of(const VolunteerContext& volunteer, const DeviceInfo& device) {
  const std::string location = host_name() + machine_id() + volunteer.home.folder().string() + device.key();
  return device.id + "@" + sha256(volunteer.identity.seed() + location).hex().substr(0, 8);
}

}  // namespace

SessionContext::SessionContext(DeviceContext& own_device, SharedMembership membership)
    : device(own_device),
      volunteer(own_device.volunteer),
      project(std::move(membership)),
      device_alias(alias_of(volunteer, device.info)),
      client(project->client(volunteer.transports)) {
  client.read_as(volunteer.identity);
}

std::string SessionContext::project_name() const {
  const JoinedProject joined = project->joined();
  return joined.name.empty() ? translate("work", "the new project").text() : joined.name;
}

std::string SessionContext::problem() const { return project->problem_of(device.info.key()); }

}  // namespace lullwork
