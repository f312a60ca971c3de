#include "core/protocol/messages/project_messages.h"

#include <algorithm>
#include <cfloat>
#include <nlohmann/json.hpp>
#include <numbers>

#include "core/base/text/plain_text.h"
#include "core/jobs/job_json.h"
#include "core/protocol/client_version.h"
#include "core/protocol/invite_message.h"
#include "core/protocol/messages/hub_source.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/messages/weight_line_json.h"
#include "core/protocol/mirrors.h"
#include "core/tensors/router.h"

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

std::string text_or_empty(const Json& json, const char* key) {
  return has_field(json, key) ? text_field(json, key) : "";
}

About about_from_json(const Json& json) {
  const std::string app_url = text_or_empty(json, "app_url");
  const std::string community_url = text_or_empty(json, "community_url");
  return {plain_name(text_field(json, "owner", max_label_bytes), max_label_bytes),
          plain_text(text_field(json, "description", max_description_bytes)),
          plain_name(text_field(json, "licence", max_label_bytes), max_label_bytes),
          is_app_url(app_url) ? app_url : "",
          is_app_url(community_url) ? community_url : "",
          has_field(json, "news") ? plain_text(text_field(json, "news", max_news_bytes)) : "",
          has_field(json, "icon") ? hash_field(json, "icon") : Hash()};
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

void add_experts_and_contenders(const ProjectStatus& status, Json& json) {
  for (const ExpertStatus& expert : status.experts) {
    Json& all = json["experts"];
    all.push_back({{"expert", all.size() + 1},
                   {"words", expert.words},
                   {"tokens", expert.tokens},
                   {"target_tokens", expert.target_tokens},
                   {"at_work", expert.at_work},
                   {"first_loss", expert.first_loss},
                   {"loss", expert.loss}});
  }
  for (const Contender& each : status.contenders)
    json["contenders"].push_back({{"role", each.role}, {"name", each.name}, {"loss", each.loss}});
  if (const std::optional<bool> confirmed = status.confirmed()) json["confirmed"] = *confirmed;
}

ExpertStatus expert_from_json(const Json& json) {
  const auto loss = [&](const char* key) {
    return has_field(json, key) ? std::optional(number_field(json, key, 0, DBL_MAX)) : std::nullopt;
  };
  ExpertStatus expert{{},
                      integer_field(json, "tokens"),
                      integer_field(json, "target_tokens"),
                      bool_field(json, "at_work"),
                      loss("first_loss"),
                      loss("loss")};
  for (const Json& word : array_field(json, "words", 16))
    expert.words.push_back(plain_name(as_text(word, "words", max_word_bytes), max_word_bytes));
  return expert;
}

void read_experts_and_contenders(const Json& json, ProjectStatus& status) {
  if (has_field(json, "experts")) {
    for (const Json& each : array_field(json, "experts", max_experts)) status.experts.push_back(expert_from_json(each));
  }
  if (!has_field(json, "contenders")) return;
  for (const Json& each : array_field(json, "contenders", 64)) {
    status.contenders.push_back({state_field<ContenderRole>(each, "role"),
                                 plain_name(text_field(each, "name", max_label_bytes), max_label_bytes),
                                 number_field(each, "loss", 0, DBL_MAX)});
  }
}

Json point_to_json(const LossPoint& point) {
  return {{"round", point.round}, {"tokens", point.tokens}, {"loss", point.loss}};
}

LossPoint point_from_json(const Json& json) {
  return {integer_field(json, "round"), integer_field(json, "tokens"), number_field(json, "loss", 0, DBL_MAX)};
}

}  // namespace

Json status_to_json(const ProjectStatus& status) {
  Json json = {{"name", status.name},   {"method", status.method},
               {"state", status.state}, {"bytes_per_token", status.bytes_per_token},
               {"loss", nullptr},       {"bits_per_byte", nullptr},
               {"curve", Json::array()}};
  for (const auto& [key, member] : status_counts) json[key] = status.*member;
  json["about"] = {{"owner", status.about.owner},
                   {"description", status.about.description},
                   {"licence", status.about.licence},
                   {"app_url", status.about.app_url}};
  if (!status.about.community_url.empty()) json["about"]["community_url"] = status.about.community_url;
  if (!status.about.news.empty()) json["about"]["news"] = status.about.news;
  if (!status.about.icon.empty()) json["about"]["icon"] = status.about.icon;
  if (status.finished() && !status.first_sample.empty()) json["first_sample"] = status.first_sample;
  json["oldest_client"] = status.oldest_client;
  json["costs"] = costs_to_json(status.costs);
  json["sample"] = status.sample;
  json["invite_only"] = status.invite_only;
  json["diverged"] = status.diverged;
  json["withheld"] = status.withheld;
  if (status.has_preference_loss) json["preference_loss"] = true;
  add_experts_and_contenders(status, json);
  if (status.rollouts) json["rollouts"] = rollout_status_to_json(*status.rollouts);
  json["problem"] = status.problem.empty() ? Json() : Json(status.problem);
  json["best"] = status.best ? point_to_json(*status.best) : Json();
  json["full"] = status.full ? point_to_json(*status.full) : Json();
  for (const LossPoint& point : status.curve) json["curve"].push_back(point_to_json(point));
  if (const std::optional<double> loss = status.loss()) {
    json["loss"] = *loss;
    if (!status.has_preference_loss) json["bits_per_byte"] = bits_per_byte(*loss, status.bytes_per_token);
  }
  return json;
}

double ProjectStatus::seconds_left() const {
  return finished() ? 0 : static_cast<double>(std::max<int64_t>(0, rounds - round)) * costs.round_seconds;
}

int64_t ProjectStatus::traffic_left() const {
  const double bytes = static_cast<double>(costs.bytes_per_hour) * seconds_left() / 3600;
  return costs.first_download_bytes + static_cast<int64_t>(std::min(bytes, static_cast<double>(max_json_integer)));
}

std::optional<double> ProjectStatus::loss() const {
  if (curve.empty() || diverged) return std::nullopt;
  return curve.back().loss;
}

std::optional<int64_t> ProjectStatus::best_round() const {
  if (rollouts && rollouts->best) return rollouts->best->round;
  return best ? std::optional(best->round) : std::nullopt;
}

std::optional<bool> ProjectStatus::confirmed() const {
  if (contenders.empty()) return std::nullopt;
  return std::all_of(contenders.begin() + 1, contenders.end(),
                     [&](const Contender& other) { return contenders.front().loss < other.loss; });
}

// The function lists what is shown, so a member that is added later stays private.
ProjectStatus public_part_of(const ProjectStatus& status) {
  if (!status.invite_only) return status;
  ProjectStatus shown{.name = status.name,
                      .method = status.method,
                      .state = status.state,
                      .about = {.owner = status.about.owner,
                                .description = status.about.description,
                                .licence = status.about.licence,
                                .app_url = status.about.app_url,
                                .icon = status.about.icon},
                      .costs = status.costs,
                      .invite_only = true,
                      .oldest_client = status.oldest_client,
                      .withheld = true,
                      .rounds_ever = status.rounds_ever,
                      .tokens_ever = status.tokens_ever};
  for (const auto& [key, member] : status_counts) shown.*member = status.*member;
  return shown;
}

double bits_per_byte(double nats_per_token, double bytes_per_token) {
  return nats_per_token / std::numbers::ln2 / bytes_per_token;
}

std::string sign_manifest(const SigningKey& project, const Manifest& manifest) {
  Json random_start;
  if (const std::optional<RandomStart>& start = manifest.random_start; start)
    random_start = {{"snapshot", start->snapshot}, {"seed", start->seed}, {"deviation", start->deviation}};
  return sign_envelope(project, "manifest", project.public_key(),
                       {{"epoch", manifest.epoch},
                        {"sequence", manifest.sequence},
                        {"name", manifest.name},
                        {"model", shape_to_json(manifest.model)},
                        {"finished", manifest.finished},
                        {"lines", lines_to_json(manifest.lines)},
                        {"share", partition_to_json(manifest.partition)},
                        {"splits_units", manifest.splits_units},
                        {"oldest_client", manifest.oldest_client},
                        {"random_start", random_start},
                        {"drafts", manifest.has_drafts},
                        {"peers", manifest.allows_peers},
                        {"generates", manifest.generates},
                        {"mirrors", manifest.mirrors},
                        {"store", manifest.store.empty() ? Json() : Json(manifest.store)},
                        {"hub", manifest.hub ? hub_source_to_json(*manifest.hub) : Json()}});
}

Manifest open_manifest(std::string_view envelope, const PublicKey& project) {
  const Json json = open_from_project(envelope, "manifest", project);
  require_recent_client(text_or_empty(json, "oldest_client"));
  Manifest manifest{.epoch = integer_field(json, "epoch"),
                    .sequence = integer_field(json, "sequence"),
                    .name = text_field(json, "name"),
                    .model = shape_from_json(object_field(json, "model")),
                    .finished = bool_field(json, "finished"),
                    .lines = lines_field(json),
                    .splits_units = flag_field(json, "splits_units"),
                    .oldest_client = text_or_empty(json, "oldest_client"),
                    .has_drafts = flag_field(json, "drafts"),
                    .allows_peers = flag_field(json, "peers"),
                    .generates = flag_field(json, "generates")};
  if (has_field(json, "random_start")) {
    const Json& start = object_field(json, "random_start");
    manifest.random_start = {hash_field(start, "snapshot"), integer_field(start, "seed"),
                             number_field(start, "deviation", 0, 1)};
  }
  if (has_field(json, "share")) manifest.partition = partition_fields(object_field(json, "share"), manifest.model);
  if (has_field(json, "hub")) manifest.hub = hub_source_from_json(object_field(json, "hub"));
  if (has_field(json, "store")) manifest.store = parse_mirror(text_field(json, "store", max_mirror_bytes));
  if (!has_field(json, "mirrors")) return manifest;
  for (const Json& prefix : array_field(json, "mirrors", max_mirrors))
    manifest.mirrors.push_back(parse_mirror(as_text(prefix, "mirrors", max_mirror_bytes)));
  return manifest;
}

std::string sign_status(const SigningKey& project, const ProjectStatus& status) {
  return sign_envelope(project, "status", project.public_key(), status_to_json(status));
}

ProjectStatus open_status(std::string_view envelope, const PublicKey& project) {
  return status_from_json(open_from_project(envelope, "status", project));
}

ProjectStatus status_from_json(const Json& json) {
  ProjectStatus status{.name = text_field(json, "name"),
                       .method = text_field(json, "method"),
                       .state = state_field<ProjectState>(json, "state"),
                       .bytes_per_token = number_field(json, "bytes_per_token", 1e-3, 1e3),
                       .about = about_from_json(object_field(json, "about")),
                       .costs = costs_from_json(object_field(json, "costs")),
                       .sample = plain_text(text_field(json, "sample", max_sample_bytes)),
                       .invite_only = bool_field(json, "invite_only"),
                       .diverged = flag_field(json, "diverged"),
                       .oldest_client = text_or_empty(json, "oldest_client")};
  for (const auto& [key, member] : status_counts) status.*member = integer_field(json, key);
  for (const Json& point : array_field(json, "curve", max_curve_points)) status.curve.push_back(point_from_json(point));
  if (has_field(json, "problem")) status.problem = plain_text(text_field(json, "problem", max_problem_bytes));
  if (has_field(json, "best")) status.best = point_from_json(object_field(json, "best"));
  if (has_field(json, "full")) status.full = point_from_json(object_field(json, "full"));
  if (has_field(json, "first_sample"))
    status.first_sample = plain_text(text_field(json, "first_sample", max_sample_bytes));
  status.withheld = flag_field(json, "withheld");
  status.has_preference_loss = flag_field(json, "preference_loss");
  if (has_field(json, "rollouts")) status.rollouts = rollout_status_from_json(object_field(json, "rollouts"));
  read_experts_and_contenders(json, status);
  return status;
}

std::string status_as_json(const ProjectStatus& status) {
  Json json = status_to_json(status);
  json["failures"] = Json::array();
  for (const FailureCount& failure : status.failures)
    json["failures"].push_back({{"reason", failure.reason}, {"devices", failure.devices}});
  return to_text(json);
}

}  // namespace lullwork
