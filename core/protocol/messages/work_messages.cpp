#include "core/protocol/messages/work_messages.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text/plain_text.h"
#include "core/crypto/sha256.h"
#include "core/jobs/job_json.h"
#include "core/jobs/split_job.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/messages/weight_line_json.h"

namespace lullwork {
namespace {

constexpr size_t max_device_bytes = 64;
constexpr size_t max_url_bytes = 8192;

Json nested(const std::optional<std::string>& envelope) { return envelope ? Json::parse(*envelope) : Json(); }

std::optional<std::string> envelope_field(const Json& json, const char* key) {
  if (!has_field(json, key)) return std::nullopt;
  return to_text(object_field(json, key));
}

std::optional<RefusalCode> refusal_field(const Json& json) {
  const std::string name = has_field(json, "refusal") ? text_field(json, "refusal") : "";
  if (name.empty()) return std::nullopt;
  return enum_or_unknown<RefusalCode>(name);
}

}  // namespace

std::string sign(const SigningKey& volunteer, const PublicKey& project, const LeaseRequest& request) {
  Json json = {{"device", request.device},
               {"tokens_per_second", request.tokens_per_second},
               {"wait_seconds", request.wait_seconds},
               {"stamps_reads", request.authenticates_reads}};
  if (request.job_revision > 1) json["job_revision"] = request.job_revision;
  if (request.lacks_weights) json["lacks_weights"] = true;
  if (request.memory_bytes > 0) json["memory_bytes"] = request.memory_bytes;
  if (!request.group_speeds.empty()) json["crew"] = request.group_speeds;
  if (!request.client.empty()) json["client"] = request.client;
  return sign_envelope(volunteer, "lease", project, json);
}

FromVolunteer<LeaseRequest> open_lease_request(std::string_view envelope, const PublicKey& project) {
  const auto [signer, json] = open_envelope(envelope, "lease", project);
  LeaseRequest request{text_field(json, "device", max_device_bytes),
                       number_field(json, "tokens_per_second", 1e-3, 1e10),
                       std::min(max_wait_seconds, number_field(json, "wait_seconds", 0, 1e6)),
                       has_field(json, "memory_bytes") ? integer_field(json, "memory_bytes") : 0};
  if (has_field(json, "client")) request.client = text_field(json, "client");
  request.authenticates_reads = flag_field(json, "stamps_reads");
  request.job_revision = has_field(json, "job_revision") ? integer_field(json, "job_revision", 1) : 1;
  request.lacks_weights = flag_field(json, "lacks_weights");
  if (has_field(json, "crew")) {
    for (const Json& speed : array_field(json, "crew", max_split))
      request.group_speeds.push_back(as_number(speed, "crew", 1e-3, 1e10));
  }
  return {signer, request};
}

std::string sign(const SigningKey& volunteer, const PublicKey& project, const ProgressReport& report) {
  return sign_envelope(volunteer, "progress", project, {{"unit", report.unit}, {"progress", report.progress}});
}

FromVolunteer<ProgressReport> open_progress_report(std::string_view envelope, const PublicKey& project) {
  const auto [signer, json] = open_envelope(envelope, "progress", project);
  return {signer, {integer_field(json, "unit"), integer_field(json, "progress")}};
}

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Release& release) {
  Json json = {{"device", release.device}};
  if (!release.failure.empty())
    json.update({{"failure", plain_name(release.failure, max_failure_bytes)}, {"not_finite", release.not_finite}});
  return sign_envelope(volunteer, "release", project, std::move(json));
}

FromVolunteer<Release> open_release(std::string_view envelope, const PublicKey& project) {
  const auto [signer, json] = open_envelope(envelope, "release", project);
  Release release{text_field(json, "device", max_device_bytes)};
  if (has_field(json, "failure")) {
    release.failure = plain_name(text_field(json, "failure", max_failure_bytes), max_failure_bytes);
    release.not_finite = flag_field(json, "not_finite");
  }
  return {signer, std::move(release)};
}

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Result& result) {
  Json blobs = Json::object();
  for (const auto& [name, blob] : result.blobs) blobs[name] = blob_to_json(blob);
  return sign_envelope(volunteer, "result", project,
                       {{"unit", result.unit}, {"blobs", blobs}, {"scores", result.scores}});
}

FromVolunteer<Result> open_result(std::string_view envelope, const PublicKey& project) {
  const auto [signer, json] = open_envelope(envelope, "result", project);
  Result result{.unit = integer_field(json, "unit"), .scores = scores_field(json, "scores")};
  for (const auto& [name, blob] : object_field(json, "blobs", 16).items()) result.blobs[name] = blob_from_json(blob);
  return {signer, result};
}

Hash result_hash(std::string_view envelope) {
  return sha256(text_field(parse_json_object(envelope, "result"), "payload", envelope.size()));
}

std::string sign(const SigningKey& project, const Unit& unit) {
  const auto list = [](const std::vector<BlobRef>& blobs) {
    Json json = Json::array();
    for (const BlobRef& blob : blobs) json.push_back(blob_to_json(blob));
    return json;
  };
  return sign_envelope(project, "unit", project.public_key(),
                       {{"id", unit.id},
                        {"epoch", unit.epoch},
                        {"volunteer", unit.volunteer},
                        {"round", unit.round},
                        {"tokens", unit.tokens},
                        {"lease_seconds", unit.lease_seconds},
                        {"job", job_to_json(unit.job)},
                        {"inputs", list(unit.inputs)},
                        {"upcoming", list(unit.upcoming)},
                        {"lines", lines_to_json(unit.lines)},
                        {"other_precision", unit.other_precision}});
}

Unit open_unit(std::string_view envelope, const PublicKey& project) {
  const Json json = open_from_project(envelope, "unit", project);
  Unit unit{.id = integer_field(json, "id"),
            .epoch = integer_field(json, "epoch"),
            .volunteer = key_field(json, "volunteer"),
            .round = integer_field(json, "round"),
            .tokens = integer_field(json, "tokens"),
            .lease_seconds = number_field(json, "lease_seconds", 0.1, 1e6),
            .job = job_from_json(object_field(json, "job"))};
  std::vector<Hash> hashes;
  for (const Json& blob : array_field(json, "inputs", 65536)) {
    unit.inputs.push_back(blob_from_json(blob));
    hashes.push_back(unit.inputs.back().hash);
  }
  std::ranges::sort(hashes);
  if (hashes != input_blobs(unit.job)) fail("The inputs of unit {} are not the blobs that its job reads.", unit.id);
  if (has_field(json, "lines")) unit.lines = lines_field(json);
  unit.other_precision = flag_field(json, "other_precision");
  if (!has_field(json, "upcoming")) return unit;
  for (const Json& blob : array_field(json, "upcoming", 65536)) unit.upcoming.push_back(blob_from_json(blob));
  return unit;
}

std::string sign(const SigningKey& project, const Receipt& receipt) {
  return sign_envelope(project, "receipt", project.public_key(),
                       {{"unit", receipt.unit},
                        {"volunteer", receipt.volunteer},
                        {"result", receipt.result},
                        {"tokens", receipt.tokens},
                        {"credit", receipt.credit},
                        {"late", receipt.late}});
}

Receipt open_receipt(std::string_view envelope, const PublicKey& project) {
  const Json json = open_from_project(envelope, "receipt", project);
  return {integer_field(json, "unit"),
          key_field(json, "volunteer"),
          hash_field(json, "result"),
          integer_field(json, "tokens"),
          state_field<CreditState>(json, "credit"),
          bool_field(json, "late")};
}

std::string encode_answer(const LeaseAnswer& answer) {
  return versioned_text({{"manifest", nested(answer.manifest)},
                         {"unit", nested(answer.unit)},
                         {"reason", answer.reason},
                         {"too_slow", answer.too_slow},
                         {"wants_profile", answer.wants_profile},
                         {"paused", answer.paused},
                         {"refusal", answer.refusal ? Json(*answer.refusal) : Json()},
                         {"ask_again_seconds", answer.ask_again_seconds},
                         {"fetch_weights", answer.fetch_weights},
                         {"queue_position", answer.queue_position}});
}

LeaseAnswer decode_lease_answer(std::string_view body) {
  const Json json = parse_versioned(body, "answer to a lease request");
  return {to_text(object_field(json, "manifest")),
          envelope_field(json, "unit"),
          printable(text_field(json, "reason", max_reason_bytes)),
          bool_field(json, "too_slow"),
          bool_field(json, "wants_profile"),
          flag_field(json, "paused"),
          refusal_field(json),
          has_field(json, "ask_again_seconds") ? number_field(json, "ask_again_seconds", 0, 3600) : 0,
          flag_field(json, "fetch_weights"),
          has_field(json, "queue_position") ? integer_field(json, "queue_position") : 0};
}

std::string encode_answer(const ResultAnswer& answer) {
  Json pieces = Json::object();
  for (const auto& [name, list] : answer.pieces) {
    for (const Piece& piece : list)
      pieces[name].push_back({{"url", piece.url}, {"offset", piece.offset}, {"bytes", piece.bytes}});
  }
  return versioned_text({{"receipt", nested(answer.receipt)},
                         {"uploads", answer.uploads},
                         {"received", answer.received},
                         {"pieces", pieces}});
}

ResultAnswer decode_result_answer(std::string_view body) {
  const Json json = parse_versioned(body, "answer to a result");
  ResultAnswer answer{.receipt = envelope_field(json, "receipt")};
  for (const auto& [name, path] : object_field(json, "uploads", 16).items()) {
    answer.uploads[name] = as_text(path, "uploads", 4096);
    // Any other text could name another host when it is appended to the origin.
    if (!answer.uploads[name].starts_with('/')) fail("The server asked for an upload to somewhere other than itself.");
    const Json& received = object_field(json, "received", 16);
    answer.received[name] = has_field(received, name.c_str()) ? integer_field(received, name.c_str()) : 0;
    if (!has_field(json, "pieces") || !has_field(object_field(json, "pieces", 16), name.c_str())) continue;
    for (const Json& piece : array_field(json["pieces"], name.c_str(), max_pieces)) {
      answer.pieces[name].push_back(
          {text_field(piece, "url", max_url_bytes), integer_field(piece, "offset"), integer_field(piece, "bytes", 1)});
    }
  }
  return answer;
}

std::string encode_answer(const BlobAddress& answer) {
  return versioned_text({{"url", answer.url.empty() ? Json() : Json(answer.url)}, {"coming", answer.coming}});
}

BlobAddress decode_blob_address(std::string_view body) {
  const Json json = parse_versioned(body, "address of a blob");
  return {has_field(json, "url") ? text_field(json, "url", max_url_bytes) : "", bool_field(json, "coming")};
}

std::string encode_lease_held(bool held) { return versioned_text({{"held", held}}); }

bool decode_lease_held(std::string_view body) {
  return bool_field(parse_versioned(body, "answer to a progress report"), "held");
}

}  // namespace lullwork
