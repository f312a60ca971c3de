// A ProjectContext holds what the parts of a coordinator share: the setup, the ledger, and what is kept only in memory.
#pragma once

#include <set>

#include "core/coordinator/admin/roster.h"
#include "core/coordinator/health/disk_monitor.h"
#include "core/coordinator/leasing/online_devices.h"
#include "core/coordinator/ledger/ledger.h"
#include "core/coordinator/project_clock.h"
#include "core/coordinator/project_setup.h"

namespace lullwork {

struct ProjectContext {
  explicit ProjectContext(ProjectSetup project) : setup(std::move(project)) {}

  // Everybody is trusted in a project without checks.
  bool is_trusted(const PublicKey& volunteer) const;
  // Returns the volunteers that hold a unit or are waiting for one.
  std::set<PublicKey> volunteers_online() const;

  bool has_inputs_of(const Job& job) const;
  // Makes the blob available to volunteers. Throws DamagedBlob if its file is missing or has changed.
  BlobRef publish_blob(const Hash& hash);
  // Throws an Error if a blob that has just been stored is gone again.
  BlobRef require_stored(const Hash& hash) const;

  const ProjectSetup setup;
  Ledger ledger{setup.ledger};
  ProjectClock clock{ledger.project().read().clock};
  Roster roster{ledger};
  Seating seating{setup.seats};
  OnlineDevices devices;
  DiskMonitor disk{setup.disk, setup.log};

  // This count grows whenever something happens that could give work to a waiting device or to the owner's trainer.
  int64_t changes = 0;
  // This is the ledger's count of the owner's commands, as the last committed transaction found it.
  int64_t commands_seen = 0;
  // Traffic is saved with the next change or tick, so that a stranger's request cannot force a write to disk.
  Traffic unsaved_traffic;
};

}  // namespace lullwork
