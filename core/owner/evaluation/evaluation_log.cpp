#include "core/owner/evaluation/evaluation_log.h"

#include <nlohmann/json.hpp>

#include "core/base/files/durable_files.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr int evaluations_version = 1;
constexpr std::string_view evaluations_title = "record of evaluations";

struct LoggedEvaluation {
  std::vector<Hash> weights;
  EvaluationResult result;
};

Path evaluations_file(const ProjectFolder& project) { return project.path() / "evaluations.json"; }

std::vector<LoggedEvaluation> read_evaluations(const Path& file) {
  if (!std::filesystem::exists(file)) return {};
  try {
    const Json json = parse_json_object(read_file(file), evaluations_title);
    require_version(evaluations_title, integer_field(json, "version"), evaluations_version);
    std::vector<LoggedEvaluation> all;
    for (const Json& each : array_field(json, "evaluations", 1 << 20))
      all.push_back({hashes_field(each, "weights"), evaluation_from_json(each)});
    return all;
  } catch (const Error& error) {
    fail("Cannot use {}. {} Without that file, only the model card's results are lost.", file.string(), error.what());
  }
}

}  // namespace

void record_evaluations(const ProjectFolder& project, const std::vector<Hash>& weights,
                        const std::vector<EvaluationResult>& results) {
  std::vector<LoggedEvaluation> all = read_evaluations(evaluations_file(project));
  for (const EvaluationResult& result : results) {
    std::erase_if(all, [&](const LoggedEvaluation& old) {
      return old.weights == weights && old.result.data == result.data && old.result.metric == result.metric;
    });
    all.push_back({weights, result});
  }
  Json list = Json::array();
  for (const LoggedEvaluation& each : all) list.emplace_back(evaluation_to_json(each.result))["weights"] = each.weights;
  write_file_durably(evaluations_file(project), to_text({{"version", evaluations_version}, {"evaluations", list}}));
}

std::vector<EvaluationResult> recorded_evaluations(const ProjectFolder& project, int64_t round) {
  const std::vector<LoggedEvaluation> all = read_evaluations(evaluations_file(project));
  if (all.empty()) return {};
  const std::vector<Hash> weights = project.weights_of(round);
  std::vector<EvaluationResult> results;
  for (const LoggedEvaluation& each : all) {
    if (each.weights == weights) results.push_back(each.result);
  }
  return results;
}

}  // namespace lullwork
