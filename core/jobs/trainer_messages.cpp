#include "core/jobs/trainer_messages.h"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr int messages_version = 1;
constexpr size_t max_path_bytes = 4096;
constexpr std::array cause_flags = {std::pair{TrainerFailed::Cause::diverged, "diverged"},
                                    std::pair{TrainerFailed::Cause::short_of_memory, "short_of_memory"},
                                    std::pair{TrainerFailed::Cause::device_lost, "device_lost"}};

Json parse_line(std::string_view line, std::string_view what) {
  Json json = parse_json_object(line, what);
  require_version(what, integer_field(json, "version"), messages_version);
  return json;
}

Json fields_of(const TrainerReady& ready) {
  return {{"event", "ready"},
          {"device", ready.device},
          {"precision", ready.precision},
          {"built_with_cuda", ready.built_with_cuda},
          {"fault", ready.fault},
          {"fallback", ready.fallback}};
}

Json fields_of(const TrainerToken& token) { return {{"event", "token"}, {"id", token.id}}; }

Json fields_of(const TrainerProgress& progress) {
  return {{"event", "progress"}, {"done", progress.done}, {"total", progress.total}};
}

Json fields_of(TrainerDone done) {
  std::erase_if(done.scores, [](const auto& score) { return !std::isfinite(score.second); });
  return {{"event", "done"}, {"blobs", done.blobs}, {"scores", done.scores}, {"ids", done.ids}};
}

Json fields_of(const TrainerFailed& failed) {
  Json fields = {{"event", "failed"}, {"message", failed.message}};
  for (const auto& [cause, flag] : cause_flags) fields[flag] = failed.cause == cause;
  return fields;
}

TrainerFailed read_failed(const Json& json) {
  TrainerFailed failed{text_field(json, "message", 1 << 16)};
  for (const auto& [cause, flag] : cause_flags) {
    if (flag_field(json, flag)) failed.cause = cause;
  }
  return failed;
}

TrainerDone read_done(const Json& json) {
  TrainerDone done{.scores = scores_field(json, "scores")};
  for (const Json& name : array_field(json, "blobs", 4 * max_stages)) done.blobs.push_back(as_text(name, "blobs", 64));
  for (const Json& id : array_field(json, "ids", max_generated_tokens)) {
    done.ids.push_back(static_cast<uint32_t>(as_integer(id, "ids", 0, UINT32_MAX)));
  }
  return done;
}

}  // namespace

std::string encode_request(const TrainerRequest& request) {
  Json files = Json::object();
  for (const auto& [hash, path] : request.files) files[hash.hex()] = path.string();
  Json checkpoint;
  if (request.checkpoint) {
    checkpoint = {{"file", request.checkpoint->file.string()},
                  {"bytes_per_second", request.checkpoint->bytes_per_second}};
  }
  return to_text({{"version", messages_version},
                  {"checkpoint", checkpoint},
                  {"job", job_to_json(request.job)},
                  {"files", files},
                  {"output_folder", request.output_folder.string()}});
}

TrainerRequest decode_request(std::string_view line) {
  const Json json = parse_line(line, "trainer request");
  TrainerRequest request{.job = job_from_json(object_field(json, "job")),
                         .output_folder = text_field(json, "output_folder", max_path_bytes)};
  for (const auto& [hash, path] : object_field(json, "files", 1 << 17).items()) {
    request.files[Hash(hash)] = as_text(path, "files", max_path_bytes);
  }
  if (has_field(json, "checkpoint")) {
    const Json& checkpoint = object_field(json, "checkpoint");
    request.checkpoint = {text_field(checkpoint, "file", max_path_bytes),
                          number_field(checkpoint, "bytes_per_second", 0, 1e18)};
  }
  return request;
}

std::string encode_pace(double pace) { return to_text({{"version", messages_version}, {"pace", pace}}); }

std::optional<double> decode_pace(std::string_view line) {
  try {
    return number_field(parse_line(line, "change of pace"), "pace", 0.01, 1);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string encode_event(const TrainerEvent& event) {
  Json json = std::visit([](const auto& typed) { return fields_of(typed); }, event);
  json["version"] = messages_version;
  return to_text(json);
}

TrainerEvent decode_event(std::string_view line) {
  const Json json = parse_line(line, "trainer's answer");
  const std::string event = text_field(json, "event");
  if (event == "ready") {
    return TrainerReady{text_field(json, "device"), text_field(json, "precision"), bool_field(json, "built_with_cuda"),
                        text_field(json, "fault", 1024),
                        has_field(json, "fallback") ? text_field(json, "fallback", 1024) : ""};
  }
  if (event == "progress") return TrainerProgress{integer_field(json, "done"), integer_field(json, "total", 1)};
  if (event == "token") return TrainerToken{static_cast<uint32_t>(integer_field(json, "id", 0, UINT32_MAX))};
  if (event == "done") return read_done(json);
  if (event == "failed") return read_failed(json);
  fail("The trainer sent the unknown event \"{}\".", printable(event));
}

}  // namespace lullwork
