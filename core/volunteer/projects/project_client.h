// The calls of the protocol, each tried once. Whatever it returns has passed its signature or hash check.
#pragma once

#include "core/net/transport.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/people_messages.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/messages/verdict_messages.h"
#include "core/protocol/messages/work_messages.h"
#include "core/volunteer/projects/known_project.h"
#include "core/volunteer/projects/upload_ranges.h"

namespace lullwork {

// Trying again would be useless or unsafe, as when the project signs a unit that passes the bounds.
class FatalProjectError : public Error {
 public:
  using Error::Error;
};

// The project's owner does not let this volunteer work.
class NotAdmitted : public FatalProjectError {
 public:
  NotAdmitted(const std::string& reason, bool invite_would_help)
      : FatalProjectError(reason), invite_would_help_(invite_would_help) {}
  bool invite_would_help() const { return invite_would_help_; }

 private:
  bool invite_would_help_;
};

// A download had the wrong hash. Trying again may help, but costs the whole download again.
class DamagedDownload : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

// The file of a finished result is missing or has lost its hash on this PC's disk.
class DamagedResult : public Error {
 public:
  using Error::Error;
};

struct Assignment {
  Manifest manifest;
  std::optional<Unit> unit;
  // Why there is no unit.
  std::string reason;
  bool too_slow = false;
  // The unit's envelope, which open_unit() reads again after a restart.
  std::string signed_unit;
  // Not zero while the device waits in line for a seat.
  double ask_again_seconds = 0;
};

struct SignedReceipt {
  Receipt receipt;
  std::string envelope;
};

// Gives the bytes of the blob that are in place so far, those of earlier tries included.
using BytesCallback = std::function<void(int64_t bytes_in_place)>;
// Puts a piece of the file into the project's store, and returns whether that worked.
using PieceSender = std::function<bool(const Piece& piece, const Path& file)>;

class ProjectClient {
 public:
  // Without `known`, it has only the link to go by, and forgets what it learns.
  ProjectClient(Invite invite, TransportFactory make_transport, std::stop_token stop = {},
                std::shared_ptr<KnownProject> known = nullptr);

  // For the calls that follow.
  void set_stop(std::stop_token stop) { stop_ = std::move(stop); }
  // An invite-only project shows most things only to its members and its owner. The key is named only to a project
  // that asks for it.
  void read_as(const SigningKey& reader) { reader_ = reader; }

  // The more public of the link's host and the address that answered last.
  std::string address() const;

  // Like all that reads from an invite-only project, it may throw NotAdmitted.
  Manifest manifest();
  // An invite-only project gives a stranger only the public part.
  ProjectStatus status();
  // With an empty key, it has nobody's own place.
  Leaderboard leaderboard(const PublicKey& volunteer_key);
  Verdicts verdicts(const VerdictsWanted& wanted);
  BlobAddress address_of(const Hash& hash);
  // Goes on from `<hash>.part` in the cache's incoming folder. One thread at a time may download into a folder.
  void download(const BlobRef& blob, const BlobFolder& cache, const BytesCallback& progress);

  // Should the server lose the profile before this volunteer's first unit, lease() sends it again.
  void introduce(const SigningKey& identity, const Profile& profile);
  // These two may throw NotAdmitted.
  void redeem(const SigningKey& identity, const std::string& secret);
  Assignment lease(const SigningKey& identity, const LeaseRequest& request);
  // What the last lease() was told about a pause. Empty if there was none.
  const std::string& pause_reason() const { return pause_reason_; }
  // Returns whether the lease is still held.
  bool report(const SigningKey& identity, const ProgressReport& report);
  // Works after a stop too, and gives up quickly: the lease would run out by itself.
  void release(const SigningKey& identity, const Release& release);
  // Uploads from the cache whatever the server still lacks, by way of its store where that works. It throws a Refusal
  // only if the project itself has rejected this result for good, and DamagedResult if the cache's copy is unusable.
  SignedReceipt deliver(const SigningKey& identity, const std::string& signed_result, const BlobFolder& cache,
                        const BytesCallback& progress, const PieceSender& to_store = {});

 private:
  // These are in project_connection.cpp. The first four return the body of a successful answer. What a Lullwork server
  // refuses is a Refusal, and any other answer is a NetworkError.
  std::string get(std::string_view path, HttpCall call = {});
  std::string post(std::string_view path, const SigningKey& identity, const std::string& envelope);
  std::string send_stamped(HttpCall call, const SigningKey& identity, const std::stop_token& stop);
  std::string exchange(const HttpCall& call, const std::stop_token& stop);
  HttpAnswer reach_server(const HttpCall& call, const std::stop_token& stop);
  Transport& transport();
  void get_ready();
  void learn_keys();
  // The key that must have signed this envelope from the server. If it names another, the project is asked why.
  PublicKey key_for(const std::string& envelope);

  Manifest checked_manifest(const std::string& envelope, const KnownProject::Place& before);
  ProjectStatus status_at(std::string_view route);
  void download_rest(const BlobRef& blob, const Path& partial, int64_t offset, const BytesCallback& progress);
  void repeat_profile(const SigningKey& identity);
  void require_project_in_reach();
  ResultAnswer announce(const SigningKey& identity, const std::string& signed_result);
  void upload(const Path& file, const std::string& path, int64_t offset, const BytesCallback& progress);
  ResultAnswer upload_and_announce(const SigningKey& identity, const std::string& signed_result, const Result& result,
                                   const BlobFolder& cache, const BytesCallback& progress, const PieceSender& to_store);

  Invite invite_;
  TransportFactory make_transport_;
  std::shared_ptr<KnownProject> known_;
  std::unique_ptr<Transport> transport_;
  // The one that the transport pins.
  PublicKey pinned_key_;
  std::string peer_;
  std::stop_token stop_;
  bool reached_once_ = false;
  std::optional<FromVolunteer<Profile>> profile_;
  std::string pause_reason_;
  std::optional<SigningKey> reader_;
  UploadRanges ranges_;
};

}  // namespace lullwork
