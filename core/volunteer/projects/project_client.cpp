#include "core/volunteer/projects/project_client.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/base/text/translation.h"
#include "core/protocol/client_version.h"
#include "core/protocol/refusal.h"
#include "core/volunteer/work/bounds.h"
#include "core/volunteer/cache/partial_blob.h"

namespace lullwork {
namespace {

// Reads a signed message. Only what the project has really signed can make it hopeless.
template <class Read>
auto trusted(const Invite& invite, const Read& read) {
  try {
    return read();
  } catch (const Refusal& wrong_signature) {
    fail<WrongServer>("Refused what {} sent. {}", invite.origin, wrong_signature.what());
  } catch (const ClientTooOld& error) {
    throw NotAdmitted(error.what(), false);
  } catch (const Error& error) {
    fail<FatalProjectError>("Refused what {} sent. {}", invite.origin, error.what());
  }
}

// Reads an answer that has no signature, and so may be a proxy's page.
template <class Decode>
auto decoded(const Invite& invite, const Decode& decode, const std::string& body) {
  try {
    return decode(body);
  } catch (const Error& error) {
    fail<NetworkError>("Something else answers at {} now, such as a network's login page. {}", invite.origin,
                       error.what());
  }
}

// For a signed message that does not answer the request, as when a cache on the way repeats an old one.
[[noreturn]] void fail_for_repeated_answer(const Invite& invite, const std::string& cause) {
  fail<NetworkError>("Refused what {} sent. {}", invite.origin, cause);
}

// These say that the project has judged the result itself, so sending it again cannot help.
bool rejects_result(const Refusal& refusal) {
  const auto kinds = {refused::not_found, refused::not_your_lease, refused::already_settled,
                      refused::oversized, refused::misshapen,      refused::not_finite};
  return std::ranges::any_of(kinds, [&](RefusalKind kind) { return refusal.is(kind); });
}

void require_sound(const Result& result, const BlobFolder& cache) {
  for (const auto& [name, blob] : result.blobs) {
    if (!holds_blob(cache.path_of(blob.hash), blob))
      throw DamagedResult(translate("work", "Its file was damaged or deleted before it could be sent.").text());
  }
}

int64_t bytes_missing(const Result& result, const ResultAnswer& answer) {
  int64_t missing = 0;
  for (const auto& [name, blob] : result.blobs) {
    if (answer.uploads.contains(name)) missing += blob.bytes - answer.received.at(name);
  }
  return missing;
}

// Returns whether any got there.
bool send_pieces(const Result& result, const ResultAnswer& answer, const BlobFolder& cache,
                 const PieceSender& to_store) {
  bool any = false;
  for (const auto& [name, blob] : result.blobs) {
    if (!answer.pieces.contains(name)) continue;
    int64_t next = answer.received.at(name);
    for (const Piece& piece : answer.pieces.at(name)) {
      // Or a server could have the same bytes sent over and over.
      const bool follows = piece.offset == next && piece.bytes <= blob.bytes - next;
      if (!follows || !to_store(piece, cache.path_of(blob.hash))) return any;
      next += piece.bytes;
      any = true;
    }
  }
  return any;
}

}  // namespace

ProjectClient::ProjectClient(Invite invite, TransportFactory make_transport, std::stop_token stop,
                             std::shared_ptr<KnownProject> known)
    : invite_(std::move(invite)),
      make_transport_(std::move(make_transport)),
      known_(known ? std::move(known) : std::make_shared<KnownProject>(invite_)),
      stop_(std::move(stop)) {}

Manifest ProjectClient::checked_manifest(const std::string& envelope, const KnownProject::Place& before) {
  const std::string key = key_for(envelope);
  Manifest manifest = trusted(invite_, [&] {
    Manifest opened = open_manifest(envelope, key);
    require_bounded(opened);
    return opened;
  });
  if (!known_->note_manifest(manifest, before))
    fail_for_repeated_answer(invite_, translate("work", "Its manifest is older than one that it sent before.").text());
  return manifest;
}

Manifest ProjectClient::manifest() {
  const KnownProject::Place before = known_->newest_manifest();
  return checked_manifest(get("/v1/manifest"), before);
}

ProjectStatus ProjectClient::status_at(std::string_view route) {
  const std::string body = get(route);
  const std::string key = key_for(body);
  return trusted(invite_, [&] { return open_status(body, key); });
}

ProjectStatus ProjectClient::status() {
  ProjectStatus status = status_at("/v1/status");
  if (!status.withheld || !reader_) return status;
  try {
    return status_at(full_status_route);
  } catch (const NotAdmitted&) {
    return status;
  }
}

Leaderboard ProjectClient::leaderboard(const std::string& volunteer_key) {
  if (!volunteer_key.empty() && !is_hex(volunteer_key, 32)) fail("\"{}\" is not a key.", printable(volunteer_key));
  const std::string body = get("/v1/leaderboard" + (volunteer_key.empty() ? "" : "/" + volunteer_key));
  const std::string key = key_for(body);
  return trusted(invite_, [&] { return open_leaderboard(body, key); });
}

Verdicts ProjectClient::verdicts(const VerdictsWanted& wanted) {
  const std::string body = get(path_of(wanted));
  const std::string key = key_for(body);
  Verdicts verdicts = trusted(invite_, [&] { return open_verdicts(body, key); });
  if (verdicts.volunteer != wanted.volunteer || verdicts.first_unit != wanted.first_unit)
    fail_for_repeated_answer(invite_, "Its verdicts are not those that were asked for.");
  return verdicts;
}

BlobAddress ProjectClient::address_of(const std::string& hash) {
  return decoded(invite_, decode_blob_address, get(std::string(addresses_route) + hash));
}

void ProjectClient::download(const BlobRef& blob, const BlobFolder& cache, const BytesCallback& progress) {
  const Path partial = partial_of(blob, cache);
  if (!holds_blob(cache.path_of(blob.hash), blob)) {
    const int64_t kept = make_room_for(blob, cache);
    if (kept < blob.bytes) download_rest(blob, partial, kept, progress);
    bool sound = holds_blob(partial, blob);
    // A power cut can damage the kept part, which is no fault of the server's.
    if (!sound && kept > 0) {
      discard(partial);
      download_rest(blob, partial, 0, progress);
      sound = holds_blob(partial, blob);
    }
    if (!sound) {
      discard(partial);
      fail<DamagedDownload>("Refused the blob {}: what arrived does not have that hash.", blob.hash);
    }
    cache.adopt(partial, blob);
  }
  if (progress) progress(blob.bytes);
}

void ProjectClient::download_rest(const BlobRef& blob, const Path& partial, int64_t offset,
                                  const BytesCallback& progress) {
  try {
    get("/v1/blobs/" + blob.hash,
        {.download_to = partial, .offset = offset, .max_answer_bytes = blob.bytes, .on_progress = progress});
  } catch (const Refusal&) {
    discard(partial);
    throw;
  }
}

void ProjectClient::introduce(const SigningKey& identity, const Profile& profile) {
  profile_ = {identity.public_key(), profile};
  Profile offered{profile.name, profile.team};
  // A second PC with this identity may get in between, and then a third try is needed.
  for (int tries = 0; tries < 3; ++tries) {
    const std::string body = post("/v1/profile", identity, sign(identity, invite_.project_key, offered));
    const ProfileAnswer answer = decoded(invite_, decode_profile_answer, body);
    if (answer.current) return;
    offered.revision = answer.revision + 1;
  }
  fail<NetworkError>("{} did not take the new name.", invite_.origin);
}

void ProjectClient::repeat_profile(const SigningKey& identity) {
  if (!profile_ || profile_->volunteer != identity.public_key()) return;
  const Profile profile = profile_->message;
  try {
    introduce(identity, profile);
  } catch (const Error&) {
    // The unit matters more, and the server will ask again with the next.
    return;
  }
}

void ProjectClient::redeem(const SigningKey& identity, const std::string& secret) {
  try {
    // The secret is forgotten after this, so a proxy's page must not pass for the project's yes.
    decoded(invite_, decode_joined, post("/v1/join", identity, sign(identity, invite_.project_key, Join{secret})));
  } catch (const Refusal& refusal) {
    if (refusal.is(refused::banned) || refusal.code().starts_with("invite_")) throw NotAdmitted(refusal.what(), false);
    throw;
  }
}

Assignment ProjectClient::lease(const SigningKey& identity, const LeaseRequest& request) {
  const KnownProject::Place before = known_->newest_manifest();
  const std::string body = post("/v1/lease", identity, sign(identity, invite_.project_key, request));
  const LeaseAnswer answer = decoded(invite_, decode_lease_answer, body);
  if (!answer.refusal.empty()) throw NotAdmitted(answer.reason, answer.refusal == refused::invite_needed.code);
  pause_reason_ = answer.paused ? answer.reason : "";
  if (answer.wants_profile) repeat_profile(identity);
  Assignment assignment{.manifest = checked_manifest(answer.manifest, before),
                        .reason = answer.reason,
                        .too_slow = answer.too_slow,
                        .ask_again_seconds = answer.ask_again_seconds};
  if (!answer.unit) return assignment;
  const std::string envelope = *answer.unit;
  const std::string key = key_for(envelope);
  Unit unit = trusted(invite_, [&] { return open_unit(envelope, key); });
  if (unit.volunteer != identity.public_key() || unit.epoch != assignment.manifest.epoch)
    fail_for_repeated_answer(invite_, formatted("Unit {} was signed for another volunteer or epoch.", unit.id));
  trusted(invite_, [&] { require_bounded(unit, assignment.manifest); });
  assignment.unit = std::move(unit);
  assignment.signed_unit = envelope;
  return assignment;
}

bool ProjectClient::report(const SigningKey& identity, const ProgressReport& report) {
  const std::string body = post("/v1/progress", identity, sign(identity, invite_.project_key, report));
  return decoded(invite_, decode_lease_held, body);
}

void ProjectClient::release(const SigningKey& identity, const Release& release) {
  send_stamped({.method = "POST",
                .url = invite_.origin + "/v1/release",
                .json = sign(identity, invite_.project_key, release),
                .patience_seconds = 2},
               identity, {});
}

void ProjectClient::require_project_in_reach() {
  try {
    status_at("/v1/status");
  } catch (const Refusal& refusal) {
    fail<NetworkError>("A request did not reach the project at {} as it was sent. {}", invite_.origin, refusal.what());
  }
}

ResultAnswer ProjectClient::announce(const SigningKey& identity, const std::string& signed_result) {
  try {
    return decoded(invite_, decode_result_answer, post("/v1/result", identity, signed_result));
  } catch (const Refusal& refusal) {
    if (!rejects_result(refusal) && !refusal.is(refused::altered))
      fail<NetworkError>("{} did not take the result. {}", invite_.origin, refusal.what());
    // A proxy that rewrites paths gets the same code from the server as a unit that is unknown. No signed status
    // comes through such a proxy.
    if (refusal.is(refused::not_found)) require_project_in_reach();
    throw;
  }
}

void ProjectClient::upload(const Path& file, const std::string& path, int64_t offset, const BytesCallback& progress) {
  for (const int64_t whole = size_or_zero(file); offset < whole;) {
    const int64_t end = std::min(whole, offset + ranges_.bytes());
    get_ready();
    try {
      exchange({.method = "PUT",
                .url = invite_.origin + path,
                .upload_from = file,
                .offset = offset,
                .on_progress = progress,
                .upload_end = end},
               stop_);
      ranges_.note_sent();
      offset = end;
    } catch (const NetworkError&) {
      ranges_.note_broken();
      throw;
    } catch (const Refusal& refusal) {
      // A server that has restarted has forgotten the address. Its next answer says where to go on.
      if (refusal.is(refused::not_found) || refusal.is(refused::wrong_offset)) return;
      // The result's size has been accepted already, so no refusal of a range is a judgement of the result.
      if (!refusal.is(refused::oversized) || !ranges_.note_too_large(end - offset))
        fail<NetworkError>("{} did not take the upload. {}", invite_.origin, refusal.what());
    }
  }
}

ResultAnswer ProjectClient::upload_and_announce(const SigningKey& identity, const std::string& signed_result,
                                                const Result& result, const BlobFolder& cache,
                                                const BytesCallback& progress, const PieceSender& to_store) {
  // First, since the server may have all of it from an earlier try whose receipt was lost.
  ResultAnswer answer = announce(identity, signed_result);
  if (answer.receipt) return answer;
  require_sound(result, cache);
  // For as long as the server finds the pieces there.
  for (int64_t before = INT64_MAX; to_store && bytes_missing(result, answer) < before;
       answer = announce(identity, signed_result)) {
    before = bytes_missing(result, answer);
    if (!send_pieces(result, answer, cache, to_store)) break;
  }
  if (answer.receipt) return answer;
  for (const auto& [name, blob] : result.blobs) {
    if (answer.uploads.contains(name))
      upload(cache.path_of(blob.hash), answer.uploads.at(name), answer.received.at(name), progress);
  }
  return announce(identity, signed_result);
}

SignedReceipt ProjectClient::deliver(const SigningKey& identity, const std::string& signed_result,
                                     const BlobFolder& cache, const BytesCallback& progress,
                                     const PieceSender& to_store) {
  const auto [volunteer, result] = open_result(signed_result, invite_.project_key);
  ResultAnswer answer;
  for (int tries = 0; tries < 2; ++tries) {
    try {
      answer = upload_and_announce(identity, signed_result, result, cache, progress, to_store);
      break;
    } catch (const Refusal& refusal) {
      if (!refusal.is(refused::altered)) throw;
      // Otherwise a power cut has damaged the part that the server kept, and the server has dropped it now.
      require_sound(result, cache);
    }
  }
  if (!answer.receipt) fail<NetworkError>("{} lost the upload.", invite_.origin);

  const std::string envelope = *answer.receipt;
  const std::string key = key_for(envelope);
  const Receipt receipt = trusted(invite_, [&] { return open_receipt(envelope, key); });
  if (receipt.unit != result.unit || receipt.volunteer != volunteer || receipt.result != result_hash(signed_result))
    fail_for_repeated_answer(invite_, "The receipt is for another result.");
  return {receipt, envelope};
}

}  // namespace lullwork
