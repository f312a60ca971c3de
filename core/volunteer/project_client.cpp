#include "core/volunteer/project_client.h"

#include "core/base/binary.h"
#include "core/base/clock.h"
#include "core/crypto/certificate.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

template <class Read>
auto trusted(const Invite& invite, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail<Hopeless>("Refused what {} sent. {}", invite.origin, error.what());
  }
}

void discard(const Path& file) {
  std::error_code ignored;
  std::filesystem::remove(file, ignored);
}

// A new blob mostly replaces an old one of its own size. So at most one partial of each size is left behind, and a
// small blob never costs a large one its progress.
void discard_abandoned(const Path& folder, int64_t up_to_bytes) {
  for (const Path& other : std::filesystem::directory_iterator(folder)) {
    if (other.extension() == ".part" && size_or_zero(other) <= up_to_bytes) discard(other);
  }
}

}  // namespace

ProjectClient::ProjectClient(Invite invite, const TransportFactory& make_transport, std::stop_token stop)
    : invite_(std::move(invite)), transport_(make_transport(tls_pin(invite_.project_key))), stop_(std::move(stop)) {}

std::string ProjectClient::send(const HttpCall& call) {
  HttpAnswer answer;
  try {
    answer = transport_->send(call, stop_);
  } catch (const WrongServer&) {
    if (!reached_once_) throw;
    fail<NetworkError>("Something else answers at {} now, such as a network's login page.", invite_.origin);
  }
  reached_once_ = true;
  if (answer.status == 200 || answer.status == 206) return std::move(answer.body);
  if (answer.status == 429 || answer.status >= 500) {
    fail<NetworkError>("{} is not available. {}", invite_.origin, decode_refusal(answer.status, answer.body).what());
  }
  throw decode_refusal(answer.status, answer.body);
}

std::string ProjectClient::post(std::string_view path, std::string json) {
  return send({.method = "POST", .url = invite_.origin + std::string(path), .json = std::move(json)});
}

Manifest ProjectClient::checked_manifest(const std::string& envelope) {
  Manifest manifest = open_manifest(envelope, invite_.project_key);
  const std::pair place(manifest.epoch, manifest.sequence);
  if (place < newest_manifest_) fail("Its manifest is older than one that it sent before.");
  newest_manifest_ = place;
  return manifest;
}

Manifest ProjectClient::manifest() {
  const std::string body = send({.url = invite_.origin + "/v1/manifest"});
  return trusted(invite_, [&] { return checked_manifest(body); });
}

ProjectStatus ProjectClient::status() {
  const std::string body = send({.url = invite_.origin + "/v1/status"});
  return trusted(invite_, [&] { return open_status(body, invite_.project_key); });
}

Leaderboard ProjectClient::leaderboard(const std::string& volunteer_key) {
  if (!volunteer_key.empty() && !is_hex(volunteer_key, 32)) fail("\"{}\" is not a key.", printable(volunteer_key));
  const std::string body =
      send({.url = invite_.origin + "/v1/leaderboard" + (volunteer_key.empty() ? "" : "/" + volunteer_key)});
  return trusted(invite_, [&] { return open_leaderboard(body, invite_.project_key); });
}

Verdicts ProjectClient::verdicts(const VerdictsWanted& wanted) {
  const std::string body = send({.url = invite_.origin + path_of(wanted)});
  return trusted(invite_, [&] {
    Verdicts verdicts = open_verdicts(body, invite_.project_key);
    if (verdicts.volunteer != wanted.volunteer || verdicts.first_unit != wanted.first_unit)
      fail("Its verdicts are not those that were asked for.");
    return verdicts;
  });
}

void ProjectClient::download(const BlobRef& blob, const BlobFolder& cache, const BytesCallback& progress) {
  const Path whole = cache.path_of(blob.hash);
  const Path partial = cache.incoming_folder() / (blob.hash + ".part");
  const auto holds_blob = [&](const Path& file) {
    return size_or_zero(file) == blob.bytes && describe_file(file) == blob;
  };
  if (!holds_blob(whole)) {
    make_folder(cache.incoming_folder());
    const int64_t kept = size_or_zero(partial);
    if (kept == 0) discard_abandoned(cache.incoming_folder(), blob.bytes);
    if (kept < blob.bytes) download_rest(blob, partial, kept, progress);
    bool sound = holds_blob(partial);
    // A power cut can damage the kept part, which is no fault of the server's.
    if (!sound && kept > 0) {
      discard(partial);
      download_rest(blob, partial, 0, progress);
      sound = holds_blob(partial);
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
    const std::string body = post("/v1/profile", sign(identity, invite_.project_key, offered));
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
    post("/v1/join", sign(identity, invite_.project_key, Join{secret}));
  } catch (const Refusal& refusal) {
    // Not a proxy's own refusal, which may pass.
    if (refusal.is(refused::blocked) || refusal.code().starts_with("invite_")) throw NotAdmitted(refusal.what(), false);
    throw;
  }
}

Assignment ProjectClient::lease(const SigningKey& identity, const LeaseRequest& request) {
  const std::string body = post("/v1/lease", sign(identity, invite_.project_key, request));
  const LeaseAnswer answer = trusted(invite_, [&] { return decode_lease_answer(body); });
  if (!answer.refusal.empty()) throw NotAdmitted(answer.reason, answer.refusal == refused::invite_needed.code);
  pause_reason_ = answer.paused ? answer.reason : "";
  if (answer.wants_profile) repeat_profile(identity);
  return trusted(invite_, [&] {
    Assignment assignment{
        .manifest = checked_manifest(answer.manifest), .reason = answer.reason, .too_slow = answer.too_slow};
    if (!answer.unit) return assignment;
    Unit unit = open_unit(*answer.unit, invite_.project_key);
    if (unit.volunteer != identity.public_key() || unit.epoch != assignment.manifest.epoch) {
      fail("Unit {} was signed for another volunteer or epoch.", unit.id);
    }
    expected_output(unit.job);  // Refuses a job that is not for volunteers.
    assignment.unit = std::move(unit);
    assignment.signed_unit = *answer.unit;
    return assignment;
  });
}

bool ProjectClient::report(const SigningKey& identity, const ProgressReport& report) {
  const std::string body = post("/v1/progress", sign(identity, invite_.project_key, report));
  return trusted(invite_, [&] { return decode_lease_held(body); });
}

void ProjectClient::release(const SigningKey& identity, const Release& release) {
  transport_->send({.method = "POST",
                    .url = invite_.origin + "/v1/release",
                    .json = sign(identity, invite_.project_key, release),
                    .patience_seconds = 2},
                   {});
}

ResultAnswer ProjectClient::upload_and_announce(const std::string& signed_result, const Result& result,
                                                const BlobFolder& cache, const BytesCallback& progress) {
  const auto announce = [&] {
    const std::string body = post("/v1/result", signed_result);
    return trusted(invite_, [&] { return decode_result_answer(body); });
  };
  ResultAnswer answer = announce();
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

SignedReceipt ProjectClient::deliver(const std::string& signed_result, const BlobFolder& cache,
                                     const BytesCallback& progress) {
  const auto [volunteer, result] = open_result(signed_result, invite_.project_key);
  ResultAnswer answer;
  try {
    answer = upload_and_announce(signed_result, result, cache, progress);
  } catch (const Refusal& refusal) {
    // A power cut can damage the part that the server kept. It has dropped that now.
    if (!refusal.is(refused::altered)) throw;
    answer = upload_and_announce(signed_result, result, cache, progress);
  }
  if (!answer.receipt) fail<NetworkError>("{} lost the upload.", invite_.origin);

  const std::string envelope = *answer.receipt;
  return trusted(invite_, [&] {
    const Receipt receipt = open_receipt(envelope, invite_.project_key);
    if (receipt.unit != result.unit || receipt.volunteer != volunteer || receipt.result != result_hash(signed_result)) {
      fail("The receipt is for another result.");
    }
    return SignedReceipt{receipt, envelope};
  });
}

}  // namespace lullwork
