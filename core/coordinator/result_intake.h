// Takes in results: checks the signature, the lease and the sizes, then asks for the blobs and checks those.
#pragma once

#include "core/coordinator/http_server.h"
#include "core/coordinator/shared_coordinator.h"

namespace lullwork {

class ResultIntake {
 public:
  ResultIntake(SharedCoordinator& shared, BlobFolder blobs, std::string project)
      : shared_(shared), blobs_(std::move(blobs)), project_(std::move(project)) {}

  // Throws a Refusal with the reason.
  ResultAnswer submit(const std::string& envelope);
  // Where a PUT to this path belongs, if submit() has asked for one.
  std::optional<UploadSlot> slot_for(const std::string& path) const;

 private:
  using BlobKey = std::pair<int64_t, std::string>;
  struct Ticket {
    // Unguessable, since knowing it is the permission to upload.
    std::string path;
    UploadSlot slot;
  };

  ResultAnswer take_in(const std::string& envelope);
  Ticket ticket_for(const BlobKey& key, int64_t bytes);
  void discard_uploads(int64_t unit);
  // A misshapen result that its own volunteer signed closes the lease, so that its rows go to somebody else at once.
  void reject_unless(int64_t unit, const std::function<void()>& check);

  SharedCoordinator& shared_;
  BlobFolder blobs_;
  std::string project_;
  mutable std::mutex mutex_;
  std::map<BlobKey, Ticket> tickets_;
};

}  // namespace lullwork
