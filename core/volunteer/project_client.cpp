#include "core/volunteer/project_client.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/base/translation.h"
#include "core/protocol/client_version.h"
#include "core/protocol/refusal.h"
#include "core/volunteer/bounds.h"
#include "core/volunteer/partial_blob.h"

namespace lullwork {
namespace {

template <class Read>
auto trusted(const Invite& invite, const Read& read) {
  try {
    return read();
  } catch (const NetworkError&) {
    // From asking for the project's keys.
    throw;
  } catch (const Hopeless&) {
    throw;
  } catch (const ClientTooOld& error) {
    throw NotAdmitted(error.what(), false);
  } catch (const Error& error) {
    fail<Hopeless>("Refused what {} sent. {}", invite.origin, error.what());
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
  if (!known_->note_manifest(manifest, before)) {
    fail<Hopeless>("Refused what {} sent. {}", invite_.origin,
                   translate("work", "Its manifest is older than one that it sent before.").text());
  }
  return manifest;
}

Manifest ProjectClient::manifest() {
  const KnownProject::Place before = known_->newest_manifest();
  return checked_manifest(send({.url = invite_.origin + "/v1/manifest"}), before);
}

ProjectStatus ProjectClient::status() {
  const std::string body = send({.url = invite_.origin + "/v1/status"});
  return trusted(invite_, [&] { return open_status(body, key_for(body)); });
}

Leaderboard ProjectClient::leaderboard(const std::string& volunteer_key) {
  if (!volunteer_key.empty() && !is_hex(volunteer_key, 32)) fail("\"{}\" is not a key.", printable(volunteer_key));
  const std::string body =
      send({.url = invite_.origin + "/v1/leaderboard" + (volunteer_key.empty() ? "" : "/" + volunteer_key)});
  return trusted(invite_, [&] { return open_leaderboard(body, key_for(body)); });
}

Verdicts ProjectClient::verdicts(const VerdictsWanted& wanted) {
  const std::string body = send({.url = invite_.origin + path_of(wanted)});
  return trusted(invite_, [&] {
    Verdicts verdicts = open_verdicts(body, key_for(body));
    if (verdicts.volunteer != wanted.volunteer || verdicts.first_unit != wanted.first_unit)
      fail("Its verdicts are not those that were asked for.");
    return verdicts;
  });
}

BlobAddress ProjectClient::address_of(const std::string& hash) {
  const std::string body = send({.url = invite_.origin + std::string(addresses_route) + hash});
  return trusted(invite_, [&] { return decode_blob_address(body); });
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
      fail("Refused the blob {}: what arrived does not have that hash.", blob.hash);
    }
    cache.adopt(partial, blob);
  }
  if (progress) progress(blob.bytes);
}

void ProjectClient::download_rest(const BlobRef& blob, const Path& partial, int64_t offset,
                                  const BytesCallback& progress) {
  try {
    send({.url = invite_.origin + "/v1/blobs/" + blob.hash,
          .download_to = partial,
          .offset = offset,
          .max_answer_bytes = blob.bytes,
          .on_progress = progress});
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
    const ProfileAnswer answer = trusted(invite_, [&] { return decode_profile_answer(body); });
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
    post("/v1/join", identity, sign(identity, invite_.project_key, Join{secret}));
  } catch (const Refusal& refusal) {
    // Not a proxy's own refusal, which may pass.
    if (refusal.is(refused::banned) || refusal.code().starts_with("invite_")) throw NotAdmitted(refusal.what(), false);
    throw;
  }
}

Assignment ProjectClient::lease(const SigningKey& identity, const LeaseRequest& request) {
  const KnownProject::Place before = known_->newest_manifest();
  const std::string body = post("/v1/lease", identity, sign(identity, invite_.project_key, request));
  const LeaseAnswer answer = trusted(invite_, [&] { return decode_lease_answer(body); });
  if (!answer.refusal.empty()) throw NotAdmitted(answer.reason, answer.refusal == refused::invite_needed.code);
  pause_reason_ = answer.paused ? answer.reason : "";
  if (answer.wants_profile) repeat_profile(identity);
  Assignment assignment{.manifest = checked_manifest(answer.manifest, before),
                        .reason = answer.reason,
                        .too_slow = answer.too_slow,
                        .ask_again_seconds = answer.ask_again_seconds};
  return trusted(invite_, [&] {
    if (!answer.unit) return assignment;
    Unit unit = open_unit(*answer.unit, known_->key());
    if (unit.volunteer != identity.public_key() || unit.epoch != assignment.manifest.epoch) {
      fail("Unit {} was signed for another volunteer or epoch.", unit.id);
    }
    require_bounded(unit, assignment.manifest);
    assignment.unit = std::move(unit);
    assignment.signed_unit = *answer.unit;
    return assignment;
  });
}

bool ProjectClient::report(const SigningKey& identity, const ProgressReport& report) {
  const std::string body = post("/v1/progress", identity, sign(identity, invite_.project_key, report));
  return trusted(invite_, [&] { return decode_lease_held(body); });
}

void ProjectClient::release(const SigningKey& identity, const Release& release) {
  send_stamped({.method = "POST",
                .url = invite_.origin + "/v1/release",
                .json = sign(identity, invite_.project_key, release),
                .patience_seconds = 2},
               identity, {});
}

ResultAnswer ProjectClient::upload_and_announce(const SigningKey& identity, const std::string& signed_result,
                                                const Result& result, const BlobFolder& cache,
                                                const BytesCallback& progress, const PieceSender& to_store) {
  const auto announce = [&] {
    const std::string body = post("/v1/result", identity, signed_result);
    return trusted(invite_, [&] { return decode_result_answer(body); });
  };
  ResultAnswer answer = announce();
  // For as long as the server finds the pieces there.
  for (int64_t before = INT64_MAX; to_store && bytes_missing(result, answer) < before; answer = announce()) {
    before = bytes_missing(result, answer);
    if (!send_pieces(result, answer, cache, to_store)) break;
  }
  if (answer.receipt) return answer;
  for (const auto& [name, blob] : result.blobs) {
    if (!answer.uploads.contains(name)) continue;
    try {
      send({.method = "PUT",
            .url = invite_.origin + answer.uploads.at(name),
            .upload_from = cache.path_of(blob.hash),
            .offset = answer.received.at(name),
            .on_progress = progress});
    } catch (const Refusal& refusal) {
      // A server that has restarted has forgotten the address. Its next answer says where to go on.
      if (!refusal.is(refused::not_found) && !refusal.is(refused::wrong_offset)) throw;
    }
  }
  return announce();
}

SignedReceipt ProjectClient::deliver(const SigningKey& identity, const std::string& signed_result,
                                     const BlobFolder& cache, const BytesCallback& progress,
                                     const PieceSender& to_store) {
  const auto [volunteer, result] = open_result(signed_result, invite_.project_key);
  const auto is_sound = [&](const auto& blob) { return holds_blob(cache.path_of(blob.second.hash), blob.second); };
  ResultAnswer answer;
  for (int tries = 0; tries < 2; ++tries) {
    try {
      answer = upload_and_announce(identity, signed_result, result, cache, progress, to_store);
      break;
    } catch (const Refusal& refusal) {
      // Each power cut can damage the part that the server kept. It has dropped that now.
      if (!refusal.is(refused::altered) || !std::ranges::all_of(result.blobs, is_sound)) throw;
    }
  }
  if (!answer.receipt) fail<NetworkError>("{} lost the upload.", invite_.origin);

  const std::string envelope = *answer.receipt;
  return trusted(invite_, [&] {
    const Receipt receipt = open_receipt(envelope, key_for(envelope));
    if (receipt.unit != result.unit || receipt.volunteer != volunteer || receipt.result != result_hash(signed_result)) {
      fail("The receipt is for another result.");
    }
    return SignedReceipt{receipt, envelope};
  });
}

}  // namespace lullwork
