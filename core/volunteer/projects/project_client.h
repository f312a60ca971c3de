// A ProjectClient makes the protocol's calls, and tries each once. Whatever it returns has passed its signature or hash
// check.
#pragma once

#include "core/protocol/messages/credit_messages.h"
#include "core/protocol/messages/model_offer.h"
#include "core/protocol/messages/peer_messages.h"
#include "core/protocol/messages/piece_messages.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/messages/volunteer_messages.h"
#include "core/protocol/messages/work_messages.h"
#include "core/volunteer/projects/project_connection.h"
#include "core/volunteer/projects/project_errors.h"
#include "core/volunteer/projects/upload_chunk_size.h"

namespace lullwork {

// An Assignment is the checked answer to a lease request.
struct Assignment {
  Manifest manifest;
  std::optional<Unit> unit;
  // The reason says why there is no unit.
  std::string reason;
  bool too_slow = false;
  // This is the unit's envelope, which open_unit() reads again after a restart.
  std::string signed_unit;
  // This is above zero while the device waits in the queue for a seat.
  double ask_again_seconds = 0;
  // True if the device should fetch the latest weights, and then ask again.
  bool fetch_weights = false;
  int64_t queue_position = 0;
};

struct SignedReceipt {
  Receipt receipt;
  std::string envelope;
};

// The callback receives how many of the blob's bytes have been transferred, including those of earlier attempts.
using BytesCallback = std::function<void(int64_t bytes_done)>;
// A PieceSender uploads a piece of the file to the project's store, and returns whether that worked. It is called
// on another thread, but never on two at once.
using PieceSender = std::function<bool(const Piece& piece, const Path& file)>;

// Only one thread at a time may use a ProjectClient. Any call that reads from an invite-only project may throw
// NotAdmitted, and so may redeem() and lease().
class ProjectClient {
 public:
  // Without `known`, the client trusts only the invite, and forgets what it learns about the project.
  ProjectClient(Invite invite, TransportFactory make_transport, std::stop_token stop = {},
                std::shared_ptr<KnownProject> known = nullptr);

  // The token applies to the calls that follow.
  void set_stop(std::stop_token stop) { connection_.set_stop(std::move(stop)); }
  // An invite-only project shows most things only to its members and its owner. The reader's key is revealed only to a
  // project that asks for it.
  void read_as(const SigningKey& reader) { connection_.read_as(reader); }
  // Returns whichever is more public: the invite's address, or the address that answered last.
  std::string address() const { return connection_.address(); }

  Manifest manifest();
  // An invite-only project gives a stranger only the public part.
  ProjectStatus status();
  // With an empty key, the leaderboard has no `own` entry.
  Leaderboard leaderboard(const PublicKey& volunteer_key);
  // Returns the bytes of the icon that the status names, or none if it names none.
  std::string icon(const ProjectStatus& status);
  // Throws NotAdmitted if the invite's secret would admit nobody. The secret itself is not sent.
  void check_invite();
  ModelOffer model_offer();
  CreditReport credit_report(const CreditQuery& query);
  BlobAddress address_of(const Hash& hash);
  // Resumes from `<hash>.part` in the cache's incoming folder. Only one thread at a time may download into a folder.
  void download(const BlobRef& blob, const BlobFolder& cache, const BytesCallback& progress);
  // The lists are not signed, and the piece has not been checked. The hash of the whole blob decides.
  PieceList piece_list(const Hash& blob);
  PieceList draft_list(const Hash& snapshot, int64_t first);
  std::string piece(const Hash& id, int64_t index, int64_t bytes);
  PeersAnswer exchange_peers(const SigningKey& identity, const PeersRequest& request);

  // If the server loses the profile before this volunteer's first unit, lease() sends it again.
  void send_profile(const SigningKey& identity, const Profile& profile);
  void redeem(const SigningKey& identity, const std::string& secret);
  Assignment lease(const SigningKey& identity, const LeaseRequest& request);
  // Returns what the last lease() was told about a pause by the owner, or "" if the project was not paused.
  const std::string& owner_pause_message() const { return owner_pause_message_; }
  // Returns whether the lease is still held.
  bool report(const SigningKey& identity, const ProgressReport& report);
  // This works after a stop too. It gives up quickly, since the lease would expire by itself.
  void release(const SigningKey& identity, const Release& release);
  // Uploads from the cache whatever the server still lacks, through the project's store where that works. It throws a
  // Refusal only if the project itself has rejected this result for good, and DamagedResult if the cached copy is
  // unusable.
  SignedReceipt deliver(const SigningKey& identity, const std::string& signed_result, const BlobFolder& cache,
                        const BytesCallback& progress, const PieceSender& to_store = {});

 private:
  const Invite& invite() const { return connection_.invite(); }
  template <class Message>
  std::string post_signed(std::string_view path, const SigningKey& identity, const Message& message);
  template <class Open>
  auto open_signed(const std::string& envelope, const Open& open);

  Manifest checked_manifest(const std::string& envelope, const KnownProject::ManifestVersion& before);
  ProjectStatus status_at(std::string_view route);
  void download_rest(const BlobRef& blob, const Path& partial, int64_t offset, const BytesCallback& progress);
  void resend_profile(const SigningKey& identity);
  void require_project_in_reach();
  ResultAnswer announce(const SigningKey& identity, const std::string& signed_result);
  void upload(const Path& file, const std::string& path, int64_t offset, const BytesCallback& progress);
  // Returns whether any piece reached the store.
  bool send_pieces(const SigningKey& identity, const std::string& signed_result, const Result& result,
                   const ResultAnswer& answer, const BlobFolder& cache, const PieceSender& to_store);
  ResultAnswer upload_and_announce(const SigningKey& identity, const std::string& signed_result, const Result& result,
                                   const BlobFolder& cache, const BytesCallback& progress, const PieceSender& to_store);

  ProjectConnection connection_;
  std::optional<FromVolunteer<Profile>> profile_;
  std::string owner_pause_message_;
  UploadChunkSize chunk_size_;
};

}  // namespace lullwork
