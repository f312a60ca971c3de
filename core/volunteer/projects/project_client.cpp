#include "core/volunteer/projects/project_client.h"

#include <algorithm>
#include <future>

#include "core/base/binary.h"
#include "core/base/text/translation.h"
#include "core/crypto/sha256.h"
#include "core/protocol/client_version.h"
#include "core/protocol/icon.h"
#include "core/protocol/refusal.h"
#include "core/volunteer/cache/partial_blob.h"
#include "core/volunteer/work/bounds.h"

namespace lullwork {
namespace {

// Reads a signed message. Only what the project has really signed can cause a FatalProjectError.
template <class Read>
auto read_signed(const Invite& invite, const Read& read) {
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

// A signed message may not answer the request, as when a cache on the way repeats an old one.
[[noreturn]] void fail_for_repeated_answer(const Invite& invite, const std::string& cause) {
  fail<NetworkError>("Refused what {} sent. {}", invite.origin, cause);
}

// These refusals say that the project has judged the result itself, so sending it again cannot help.
bool rejects_result(const Refusal& refusal) {
  const auto kinds = {RefusalCode::not_found, RefusalCode::not_your_lease, RefusalCode::already_settled,
                      RefusalCode::oversized, RefusalCode::misshapen,      RefusalCode::not_finite};
  return std::ranges::any_of(kinds, [&](RefusalCode kind) { return refusal.is(kind); });
}

void require_intact(const Result& result, const BlobFolder& cache) {
  for (const auto& [name, blob] : result.blobs) {
    if (!holds_blob(cache.path_of(blob.hash), blob))
      throw DamagedResult(
          translate("work", "The result's file was damaged or deleted before it could be sent.").text());
  }
}

int64_t bytes_missing(const Result& result, const ResultAnswer& answer) {
  int64_t missing = 0;
  for (const auto& [name, blob] : result.blobs) {
    if (answer.uploads.contains(name)) missing += blob.bytes - answer.received.at(name);
  }
  return missing;
}

}  // namespace

ProjectClient::ProjectClient(Invite invite, TransportFactory make_transport, std::stop_token stop,
                             std::shared_ptr<KnownProject> known)
    : connection_(std::move(invite), std::move(make_transport), std::move(stop), std::move(known)) {}

template <class Message>
std::string ProjectClient::post_signed(std::string_view path, const SigningKey& identity, const Message& message) {
  return connection_.post(path, identity, sign(identity, invite().project_key, message));
}

// Calls `open` with the envelope and the key that must have signed it.
template <class Open>
auto ProjectClient::open_signed(const std::string& envelope, const Open& open) {
  const PublicKey key = connection_.key_for(envelope);
  return read_signed(invite(), [&] { return open(envelope, key); });
}

Manifest ProjectClient::checked_manifest(const std::string& envelope, const KnownProject::ManifestVersion& before) {
  Manifest manifest = open_signed(envelope, [](std::string_view text, const PublicKey& key) {
    Manifest opened = open_manifest(text, key);
    require_bounded(opened);
    return opened;
  });
  if (!connection_.known().record_manifest(manifest, before))
    fail_for_repeated_answer(invite(), translate("work", "Its manifest is older than one that it sent before.").text());
  return manifest;
}

Manifest ProjectClient::manifest() {
  const KnownProject::ManifestVersion before = connection_.known().newest_manifest();
  return checked_manifest(connection_.get("/v1/manifest"), before);
}

ProjectStatus ProjectClient::status_at(std::string_view route) {
  return open_signed(connection_.get(route), open_status);
}

ProjectStatus ProjectClient::status() {
  ProjectStatus status = status_at("/v1/status");
  if (!status.withheld || !connection_.has_reader()) return status;
  try {
    return status_at(full_status_route);
  } catch (const NotAdmitted&) {
    return status;
  }
}

Leaderboard ProjectClient::leaderboard(const PublicKey& volunteer_key) {
  const std::string& hex = volunteer_key.hex();
  if (!hex.empty() && !is_hex(hex, 32)) fail("\"{}\" is not a key.", printable(hex));
  return open_signed(connection_.get("/v1/leaderboard" + (hex.empty() ? "" : "/" + hex)), open_leaderboard);
}

std::string ProjectClient::icon(const ProjectStatus& status) {
  if (status.about.icon.empty()) return "";
  std::string bytes = connection_.get(icon_route, {.max_response_bytes = max_icon_bytes});
  if (sha256(bytes) != status.about.icon) fail<NetworkError>("The project's icon is not the one that it has signed.");
  require_icon(bytes);
  return bytes;
}

void ProjectClient::check_invite() {
  try {
    connection_.get(std::string(invite_check_route) + sha256(invite().secret).hex());
  } catch (const Refusal& refusal) {
    // An older server lacks the route, and judges the invite only when it is redeemed.
    if (refusal.is_about_invite()) throw NotAdmitted(refusal.what(), false);
  }
}

ModelOffer ProjectClient::model_offer() {
  try {
    return open_signed(connection_.get(model_offer_route), open_model_offer);
  } catch (const Refusal& refusal) {
    if (!refusal.is(RefusalCode::not_found)) throw;
    throw Error(
        translate("work", "The project offers no model. It writes a data set, or its owner has an older Lullwork.")
            .text());
  }
}

CreditReport ProjectClient::credit_report(const CreditQuery& query) {
  CreditReport credits = open_signed(connection_.get(path_of(query)), open_credit_report);
  if (credits.volunteer != query.volunteer || credits.first_unit != query.first_unit)
    fail_for_repeated_answer(invite(), "Its credit report is not the one that was asked for.");
  return credits;
}

BlobAddress ProjectClient::address_of(const Hash& hash) {
  return decoded(invite(), decode_blob_address, connection_.get(std::string(addresses_route) + hash.hex()));
}

void ProjectClient::download(const BlobRef& blob, const BlobFolder& cache, const BytesCallback& progress) {
  const Path partial = partial_file_of(blob, cache);
  if (!holds_blob(cache.path_of(blob.hash), blob)) {
    const int64_t kept = prepare_download(blob, cache);
    if (kept < blob.bytes) download_rest(blob, partial, kept, progress);
    bool intact = holds_blob(partial, blob);
    // A power cut can damage the kept part, which is no fault of the server's.
    if (!intact && kept > 0) {
      discard(partial);
      download_rest(blob, partial, 0, progress);
      intact = holds_blob(partial, blob);
    }
    if (!intact) {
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
    connection_.get(
        "/v1/blobs/" + blob.hash.hex(),
        {.download_to = partial, .offset = offset, .max_response_bytes = blob.bytes, .on_progress = progress});
  } catch (const Refusal&) {
    discard(partial);
    throw;
  }
}

PieceList ProjectClient::piece_list(const Hash& blob) {
  return decoded(invite(), decode_piece_list, connection_.get(formatted("{}{}", piece_lists_route, blob)));
}

PieceList ProjectClient::draft_list(const Hash& snapshot, int64_t first) {
  return decoded(invite(), decode_piece_list, connection_.get(formatted("{}{}/{}", drafts_route, snapshot, first)));
}

std::string ProjectClient::piece(const Hash& id, int64_t index, int64_t bytes) {
  return connection_.get(formatted("{}{}/{}", pieces_route, id, index), {.max_response_bytes = bytes});
}

PeersAnswer ProjectClient::exchange_peers(const SigningKey& identity, const PeersRequest& request) {
  return decoded(invite(), decode_peers_answer, post_signed(peers_route, identity, request));
}

void ProjectClient::send_profile(const SigningKey& identity, const Profile& profile) {
  profile_ = {identity.public_key(), profile};
  Profile offered{profile.name, profile.team};
  // A second PC with this identity may get in between, and then a third attempt is needed.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::string body = post_signed("/v1/profile", identity, offered);
    const ProfileAnswer answer = decoded(invite(), decode_profile_answer, body);
    if (answer.current) return;
    offered.revision = answer.revision + 1;
  }
  fail<NetworkError>("{} did not take the new name.", invite().origin);
}

void ProjectClient::resend_profile(const SigningKey& identity) {
  if (!profile_ || profile_->volunteer != identity.public_key()) return;
  const Profile profile = profile_->message;
  try {
    send_profile(identity, profile);
  } catch (const Error&) {
    // The unit matters more, and the server will ask again with the next.
    return;
  }
}

void ProjectClient::redeem(const SigningKey& identity, const std::string& secret) {
  try {
    // The secret is forgotten after this, so a proxy's page must not be mistaken for the project's consent.
    decoded(invite(), decode_joined, post_signed("/v1/join", identity, Join{secret}));
  } catch (const Refusal& refusal) {
    if (refusal.is(RefusalCode::banned) || refusal.is_about_invite()) throw NotAdmitted(refusal.what(), false);
    throw;
  }
}

Assignment ProjectClient::lease(const SigningKey& identity, const LeaseRequest& request) {
  const KnownProject::ManifestVersion before = connection_.known().newest_manifest();
  const std::string body = post_signed("/v1/lease", identity, request);
  const LeaseAnswer answer = decoded(invite(), decode_lease_answer, body);
  if (answer.refusal.has_value()) throw NotAdmitted(answer.reason, answer.refusal == RefusalCode::invite_needed);
  owner_pause_message_ = answer.paused ? answer.reason : "";
  if (answer.wants_profile) resend_profile(identity);
  Assignment assignment{.manifest = checked_manifest(answer.manifest, before),
                        .reason = answer.reason,
                        .too_slow = answer.too_slow,
                        .ask_again_seconds = answer.ask_again_seconds,
                        .fetch_weights = answer.fetch_weights,
                        .queue_position = answer.queue_position};
  if (!answer.unit) return assignment;
  const std::string envelope = *answer.unit;
  Unit unit = open_signed(envelope, open_unit);
  if (unit.volunteer != identity.public_key() || unit.epoch != assignment.manifest.epoch)
    fail_for_repeated_answer(invite(), formatted("Unit {} was signed for another volunteer or epoch.", unit.id));
  read_signed(invite(), [&] { require_bounded(unit, assignment.manifest); });
  assignment.unit = std::move(unit);
  assignment.signed_unit = envelope;
  return assignment;
}

bool ProjectClient::report(const SigningKey& identity, const ProgressReport& report) {
  const std::string body = post_signed("/v1/progress", identity, report);
  return decoded(invite(), decode_lease_held, body);
}

void ProjectClient::release(const SigningKey& identity, const Release& release) {
  connection_.post_on_leaving("/v1/release", identity, sign(identity, invite().project_key, release));
}

void ProjectClient::require_project_in_reach() {
  try {
    status_at("/v1/status");
  } catch (const Refusal& refusal) {
    fail<NetworkError>("A request did not reach the project at {} as it was sent. {}", invite().origin, refusal.what());
  }
}

ResultAnswer ProjectClient::announce(const SigningKey& identity, const std::string& signed_result) {
  try {
    return decoded(invite(), decode_result_answer, connection_.post("/v1/result", identity, signed_result));
  } catch (const Refusal& refusal) {
    if (!rejects_result(refusal) && !refusal.is(RefusalCode::altered))
      fail<NetworkError>("{} did not take the result. {}", invite().origin, refusal.what());
    // A proxy that rewrites paths gets the same code from the server as a unit that is unknown. No signed status
    // comes through such a proxy.
    if (refusal.is(RefusalCode::not_found)) require_project_in_reach();
    throw;
  }
}

void ProjectClient::upload(const Path& file, const std::string& path, int64_t offset, const BytesCallback& progress) {
  for (const int64_t whole = size_or_zero(file); offset < whole;) {
    const int64_t end = std::min(whole, offset + chunk_size_.bytes());
    connection_.prepare();
    try {
      connection_.put(path, {.upload_from = file, .offset = offset, .on_progress = progress, .upload_end = end});
      chunk_size_.record_success();
      offset = end;
    } catch (const NetworkError&) {
      chunk_size_.record_interruption();
      throw;
    } catch (const Refusal& refusal) {
      // A server that has restarted has forgotten the address. Its next answer says where to go on.
      if (refusal.is(RefusalCode::not_found) || refusal.is(RefusalCode::wrong_offset)) return;
      // The result's size has been accepted already, so no refusal of a chunk is a judgement of the result.
      if (!refusal.is(RefusalCode::oversized) || !chunk_size_.record_too_large(end - offset))
        fail<NetworkError>("{} did not take the upload. {}", invite().origin, refusal.what());
    }
  }
}

bool ProjectClient::send_pieces(const SigningKey& identity, const std::string& signed_result, const Result& result,
                                const ResultAnswer& answer, const BlobFolder& cache, const PieceSender& to_store) {
  bool any = false;
  for (const auto& [name, blob] : result.blobs) {
    if (!answer.pieces.contains(name)) continue;
    const Path file = cache.path_of(blob.hash);
    int64_t next = answer.received.at(name);
    for (const Piece& piece : answer.pieces.at(name)) {
      // The pieces must be consecutive, or a server could have the same bytes sent over and over.
      if (piece.offset != next || piece.bytes > blob.bytes - next) return any;
      std::future<bool> sent = std::async(std::launch::async, [&] { return to_store(piece, file); });
      // The announcement makes the server collect the earlier pieces from the store, while this one is on its way.
      if (any) announce(identity, signed_result);
      if (!sent.get()) return any;
      next += piece.bytes;
      any = true;
    }
  }
  return any;
}

ResultAnswer ProjectClient::upload_and_announce(const SigningKey& identity, const std::string& signed_result,
                                                const Result& result, const BlobFolder& cache,
                                                const BytesCallback& progress, const PieceSender& to_store) {
  // The result is announced first, since the server may have all of it from an earlier attempt whose receipt was lost.
  ResultAnswer answer = announce(identity, signed_result);
  if (answer.receipt) return answer;
  require_intact(result, cache);
  // Pieces go to the store for as long as the server finds them there.
  for (int64_t before = INT64_MAX; to_store && bytes_missing(result, answer) < before;
       answer = announce(identity, signed_result)) {
    before = bytes_missing(result, answer);
    if (!send_pieces(identity, signed_result, result, answer, cache, to_store)) break;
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
  const auto [volunteer, result] = open_result(signed_result, invite().project_key);
  ResultAnswer answer;
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      answer = upload_and_announce(identity, signed_result, result, cache, progress, to_store);
      break;
    } catch (const Refusal& refusal) {
      if (!refusal.is(RefusalCode::altered)) throw;
      // If this PC's copy is intact, a power cut has damaged the part that the server kept, and the server has dropped
      // it now.
      require_intact(result, cache);
    }
  }
  if (!answer.receipt) fail<NetworkError>("{} lost the upload.", invite().origin);

  const std::string envelope = *answer.receipt;
  const Receipt receipt = open_signed(envelope, open_receipt);
  if (receipt.unit != result.unit || receipt.volunteer != volunteer || receipt.result != result_hash(signed_result))
    fail_for_repeated_answer(invite(), "The receipt is for another result.");
  return {receipt, envelope};
}

}  // namespace lullwork
