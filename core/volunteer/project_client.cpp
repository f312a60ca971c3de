#include "core/volunteer/project_client.h"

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
  if (answer.status == 200) return std::move(answer.body);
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

void ProjectClient::download(const BlobRef& blob, const BlobFolder& cache, const BytesCallback& progress) {
  const ScratchFolder scratch(cache.incoming_folder());
  const Path file = scratch.path() / "download";
  send({.url = invite_.origin + "/v1/blobs/" + blob.hash,
        .download_to = file,
        .max_answer_bytes = blob.bytes,
        .on_progress = progress});
  if (describe_file(file) != blob) fail("Refused the blob {}: what arrived does not have that hash.", blob.hash);
  cache.adopt(file, blob);
}

Assignment ProjectClient::lease(const SigningKey& identity, const LeaseRequest& request) {
  const std::string body = post("/v1/lease", sign(identity, invite_.project_key, request));
  return trusted(invite_, [&] {
    const LeaseAnswer answer = decode_lease_answer(body);
    Assignment assignment{
        .manifest = checked_manifest(answer.manifest), .reason = answer.reason, .too_slow = answer.too_slow};
    if (!answer.unit) return assignment;
    Unit unit = open_unit(*answer.unit, invite_.project_key);
    if (unit.volunteer != identity.public_key() || unit.epoch != assignment.manifest.epoch) {
      fail("Unit {} was signed for another volunteer or epoch.", unit.id);
    }
    expected_output(unit.job);  // Refuses a job that is not for volunteers.
    assignment.unit = std::move(unit);
    return assignment;
  });
}

void ProjectClient::report(const SigningKey& identity, const ProgressReport& report) {
  post("/v1/progress", sign(identity, invite_.project_key, report));
}

void ProjectClient::release(const SigningKey& identity, const Release& release) {
  transport_->send({.method = "POST",
                    .url = invite_.origin + "/v1/release",
                    .json = sign(identity, invite_.project_key, release),
                    .patience_seconds = 2},
                   {});
}

SignedReceipt ProjectClient::deliver(const std::string& signed_result, const BlobFolder& cache,
                                     const BytesCallback& progress) {
  const auto [volunteer, result] = open_result(signed_result, invite_.project_key);
  const auto announce = [&] {
    const std::string body = post("/v1/result", signed_result);
    return trusted(invite_, [&] { return decode_result_answer(body); });
  };
  ResultAnswer answer = announce();
  if (!answer.receipt) {
    for (const auto& [name, blob] : result.blobs) {
      if (!answer.uploads.contains(name)) continue;
      try {
        send({.method = "PUT",
              .url = invite_.origin + answer.uploads.at(name),
              .upload_from = cache.path_of(blob.hash),
              .on_progress = progress});
      } catch (const Refusal& refusal) {
        // A server that has restarted has forgotten the address, and gives a new one.
        if (!refusal.is(refused::not_found)) throw;
      }
    }
    answer = announce();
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
