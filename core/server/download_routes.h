// DownloadRoutes answers the requests by which volunteers get blobs: whole, from the bucket, in pieces, or from peers.
#pragma once

#include "core/coordinator/health/served_blobs.h"
#include "core/server/guards/read_gate.h"
#include "core/server/pieces/drafter.h"
#include "core/server/pieces/peer_directory.h"
#include "core/server/pieces/piece_source.h"

namespace lullwork {

// Any thread may call the member functions, but not under the coordinator's lock.
class DownloadRoutes {
 public:
  // `bucket` may be null.
  DownloadRoutes(const ProjectSetup& setup, SharedCoordinator& shared, ReadGate& read_gate, ResultIntake& intake,
                 BucketRelay* bucket);

  // Returns true for the paths that get() answers.
  static bool has_route(std::string_view path);
  HttpResponse get(const HttpRequest& request);
  // `host` is the volunteer's numeric address.
  HttpResponse exchange_peers(const FromVolunteer<PeersRequest>& request, const std::string& host);

 private:
  bool is_published(const Hash& hash);
  void require_published(const Hash& hash);
  // Runs `read` on a published blob whose hash has been checked, and reports the blob if it is damaged.
  HttpResponse from_intact_blob(const Hash& hash, const std::function<HttpResponse(const Path& file)>& read);
  bool goes_through_bucket(const Hash& hash) const;
  HttpResponse blob(const Hash& hash);
  HttpResponse piece(const HashAndIndex& wanted);
  bool may_meet_peers(const PublicKey& volunteer);

  SharedCoordinator& shared_;
  ReadGate& read_gate_;
  BucketRelay* bucket_;
  bool bucket_carries_everything_;
  BlobFolder blobs_;
  decltype(ProjectSetup::offered_file) offered_file_;
  ServedBlobs served_blobs_;
  PieceSource pieces_;
  // These two are null unless the project has drafts, or allows peers.
  std::unique_ptr<Drafter> drafter_;
  std::unique_ptr<PeerDirectory> peers_;
};

}  // namespace lullwork
