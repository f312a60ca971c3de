// These structs hold what a device's worker gives to each of its project sessions.
#pragma once

#include <functional>
#include <stop_token>

#include "core/volunteer/policy/policy.h"
#include "core/volunteer/work/device_trainer.h"

namespace lullwork {

// A Permit is the policy's decision at one moment. Each token is stopped when a later decision forbids that activity.
struct Permit {
  PolicyDecision decision;
  DiskSpace disk;
  std::stop_token training;
  std::stop_token uploading;
};

// All sessions of one device share its DeviceContext.
struct DeviceContext {
  VolunteerContext& volunteer;
  DeviceInfo info;
  DeviceTrainer trainer;
  // Returns the pace of the latest decision, which can change while a unit is trained.
  std::function<double()> current_pace;
  // Tells the user what the device is doing.
  std::function<void(const WorkStatus&)> show;
};

}  // namespace lullwork
