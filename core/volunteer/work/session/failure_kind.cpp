#include "core/volunteer/work/session/failure_kind.h"

#include "core/protocol/refusal.h"
#include "core/runner/trainer.h"
#include "core/tensors/not_finite.h"
#include "core/volunteer/projects/project_errors.h"

namespace lullwork {
namespace {

template <class Type>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Type*>(&error) != nullptr;
}

}  // namespace

// Each type is tested before its base class.
FailureKind classify_failure(const std::exception& error) {
  if (is_a<Stopped>(error)) return FailureKind::stopped;
  if (is_a<DamagedDownload>(error) || is_a<DamagedInput>(error)) return FailureKind::interrupted;
  if (is_a<ProjectUnreachable>(error)) return FailureKind::unreachable;
  if (is_a<NetworkError>(error)) return FailureKind::network;
  if (is_a<WrongServer>(error)) return FailureKind::wrong_server;
  if (is_a<NotAdmitted>(error)) return FailureKind::not_admitted;
  if (is_a<FatalProjectError>(error)) return FailureKind::fatal;
  if (is_a<ShortOfMemory>(error)) return FailureKind::short_of_memory;
  if (is_a<DeviceLost>(error)) return FailureKind::device_lost;
  if (is_a<TrainerKilled>(error)) return FailureKind::interrupted;
  if (is_a<NotFinite>(error)) return FailureKind::diverged;
  if (is_a<Refusal>(error)) return FailureKind::refused;
  return FailureKind::other;
}

}  // namespace lullwork
