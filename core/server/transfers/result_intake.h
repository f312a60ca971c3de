// Takes in results: checks the signature, the lease and the sizes, then asks for the blobs and checks those.
#pragma once

#include "core/server/transfers/bucket_keeper.h"

namespace lullwork {

class ResultIntake {
 public:
  // `bucket` may be null.
  ResultIntake(SharedCoordinator& shared, BucketKeeper* bucket, BlobFolder blobs, PublicKey project)
      : shared_(shared),
        bucket_(bucket),
        blobs_(std::move(blobs)),
        project_(std::move(project)),
        uploads_(blobs_.incoming_folder().parent_path() / "uploads") {}

  // Throws a Refusal with the reason.
  ResultAnswer submit(const std::string& envelope);
  // Where a PUT to this path belongs, if submit() has asked for one.
  std::optional<UploadSlot> slot_for(const std::string& path) { return uploads_.slot_for(path); }

 private:
  ResultAnswer take_in(const std::string& envelope);
  // A misshapen result that its own volunteer signed closes the lease, so that its rows go to somebody else at once.
  void reject_unless(int64_t unit, const std::function<void()>& check);

  SharedCoordinator& shared_;
  BucketKeeper* bucket_;
  BlobFolder blobs_;
  PublicKey project_;
  UploadStore uploads_;
};

}  // namespace lullwork
