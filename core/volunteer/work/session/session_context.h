// All parts of one ProjectSession share its SessionContext: the device, the project, and the client that links them.
#pragma once

#include <stop_token>
#include <string>

#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/work/device_context.h"

namespace lullwork {

struct SessionContext {
  SessionContext(DeviceContext& own_device, SharedMembership membership);

  // Returns the project's name, or its address until the server has answered.
  std::string project_name() const;
  // Returns why this device has stopped working for the project, or "" if it has not stopped.
  std::string problem() const;

  DeviceContext& device;
  VolunteerContext& volunteer;
  const SharedMembership project;
  // The project's server knows the device by this name.
  const std::string device_alias;
  ProjectClient client;
  // This token stops the action that is in progress.
  std::stop_token stop;
  // This is the latest manifest. It is empty until the server has answered.
  Manifest manifest;
};

}  // namespace lullwork
