#include "core/protocol/project_messages.h"

#include <cfloat>
#include <numbers>

#include "core/jobs/job_json.h"
#include "core/protocol/hub_source.h"
#include "core/protocol/mirrors.h"
#include "core/protocol/payloads.h"
#include "core/protocol/plain_text.h"

namespace lullwork {
namespace {

constexpr std::array<std::pair<const char*, int64_t ProjectStatus::*>, 11> status_counts = {
    {{"parameters", &ProjectStatus::parameters},
     {"round", &ProjectStatus::round},
     {"rounds", &ProjectStatus::rounds},
     {"tokens", &ProjectStatus::tokens},
     {"target_tokens", &ProjectStatus::target_tokens},
     {"credited_tokens", &ProjectStatus::credited_tokens},
     {"volunteers", &ProjectStatus::volunteers},
     {"accepted", &ProjectStatus::accepted},
     {"rejected", &ProjectStatus::rejected},
     {"bytes_up", &ProjectStatus::bytes_up},
     {"bytes_down", &ProjectStatus::bytes_down}}};

Json line_to_json(const Line& line) {
  Json chain = Json::array();
  for (const ChainLink& link : line.chain) {
    chain.push_back({{"from", link.from}, {"to", link.to}, {"update", blob_to_json(link.update)}});
  }
  Json base = Json::array();
  for (const BlobRef& blob : line.base) base.push_back(blob_to_json(blob));
  return {{"name", line.name}, {"head", blob_to_json(line.head)}, {"base", base}, {"chain", chain}};
}

Line line_from_json(const Json& json) {
  Line line{text_field(json, "name"), blob_from_json(object_field(json, "head"))};
  for (const Json& blob : array_field(json, "base", 4096)) line.base.push_back(blob_from_json(blob));
  for (const Json& link : array_field(json, "chain", 1024)) {
    line.chain.push_back(
        {hex_field(link, "from"), hex_field(link, "to"), blob_from_json(object_field(link, "update"))});
  }
  return line;
}

About about_from_json(const Json& json) {
  return {plain_name(text_field(json, "owner", max_label_bytes), max_label_bytes),
          plain_text(text_field(json, "description", max_description_bytes)),
          plain_name(text_field(json, "licence", max_label_bytes), max_label_bytes)};
}

Json costs_to_json(const Costs& costs) {
  return {{"disk_bytes", costs.disk_bytes},
          {"gpu_memory_bytes", costs.gpu_memory_bytes},
          {"first_download_bytes", costs.first_download_bytes},
          {"bytes_per_hour", costs.bytes_per_hour},
          {"round_seconds", costs.round_seconds},
          {"round_measured", costs.round_measured}};
}

Costs costs_from_json(const Json& json) {
  return {integer_field(json, "disk_bytes"),
          integer_field(json, "gpu_memory_bytes"),
          integer_field(json, "first_download_bytes"),
          integer_field(json, "bytes_per_hour"),
          number_field(json, "round_seconds", 0, 1e12),
          bool_field(json, "round_measured")};
}

Json status_to_json(const ProjectStatus& status) {
  Json json = {{"name", status.name},   {"method", status.method},
               {"state", status.state}, {"bytes_per_token", status.bytes_per_token},
               {"loss", nullptr},       {"bits_per_byte", nullptr},
               {"curve", Json::array()}};
  for (const auto& [key, member] : status_counts) json[key] = status.*member;
  json["about"] = {
      {"owner", status.about.owner}, {"description", status.about.description}, {"licence", status.about.licence}};
  json["costs"] = costs_to_json(status.costs);
  json["sample"] = status.sample;
  json["invite_only"] = status.invite_only;
  for (const LossPoint& point : status.curve) {
    json["curve"].push_back({{"round", point.round}, {"tokens", point.tokens}, {"loss", point.loss}});
  }
  if (const std::optional<double> loss = status.loss()) {
    json["loss"] = *loss;
    json["bits_per_byte"] = bits_per_byte(*loss, status.bytes_per_token);
  }
  return json;
}

}  // namespace

std::optional<double> ProjectStatus::loss() const {
  // While training goes on, the newest round is still being measured.
  if (curve.empty() || curve.back().round < round - (finished() ? 0 : 1)) return std::nullopt;
  return curve.back().loss;
}

double bits_per_byte(double nats_per_token, double bytes_per_token) {
  return nats_per_token / std::numbers::ln2 / bytes_per_token;
}

std::string sign_manifest(const SigningKey& project, const Manifest& manifest) {
  Json lines = Json::array();
  for (const Line& line : manifest.lines) lines.push_back(line_to_json(line));
  return seal(project, "manifest", project.public_key(),
              {{"epoch", manifest.epoch},
               {"sequence", manifest.sequence},
               {"name", manifest.name},
               {"model", shape_to_json(manifest.model)},
               {"finished", manifest.finished},
               {"lines", lines},
               {"mirrors", manifest.mirrors},
               {"store", manifest.store.empty() ? Json() : Json(manifest.store)},
               {"hub", manifest.hub ? hub_source_to_json(*manifest.hub) : Json()}});
}

Manifest open_manifest(std::string_view envelope, const std::string& project) {
  const Json json = open_from_project(envelope, "manifest", project);
  Manifest manifest{.epoch = integer_field(json, "epoch"),
                    .sequence = integer_field(json, "sequence"),
                    .name = text_field(json, "name"),
                    .model = shape_from_json(object_field(json, "model")),
                    .finished = bool_field(json, "finished")};
  for (const Json& line : array_field(json, "lines", 4096)) manifest.lines.push_back(line_from_json(line));
  if (has_field(json, "hub")) manifest.hub = hub_source_from_json(object_field(json, "hub"));
  if (has_field(json, "store")) manifest.store = parse_mirror(text_field(json, "store", max_mirror_bytes));
  if (!has_field(json, "mirrors")) return manifest;
  for (const Json& prefix : array_field(json, "mirrors", max_mirrors))
    manifest.mirrors.push_back(parse_mirror(as_text(prefix, "mirrors", max_mirror_bytes)));
  return manifest;
}

std::string sign_status(const SigningKey& project, const ProjectStatus& status) {
  return seal(project, "status", project.public_key(), status_to_json(status));
}

ProjectStatus open_status(std::string_view envelope, const std::string& project) {
  const Json json = open_from_project(envelope, "status", project);
  ProjectStatus status{.name = text_field(json, "name"),
                       .method = text_field(json, "method"),
                       .state = text_field(json, "state"),
                       .bytes_per_token = number_field(json, "bytes_per_token", 1e-3, 1e3),
                       .about = about_from_json(object_field(json, "about")),
                       .costs = costs_from_json(object_field(json, "costs")),
                       .sample = plain_text(text_field(json, "sample", max_sample_bytes)),
                       .invite_only = bool_field(json, "invite_only")};
  for (const auto& [key, member] : status_counts) status.*member = integer_field(json, key);
  for (const Json& point : array_field(json, "curve", max_curve_points)) {
    status.curve.push_back(
        {integer_field(point, "round"), integer_field(point, "tokens"), number_field(point, "loss", 0, DBL_MAX)});
  }
  return status;
}

std::string status_as_json(const ProjectStatus& status) { return to_text(status_to_json(status)); }

}  // namespace lullwork
