#include "app/cli/output/corpus_report_json.h"

#include <nlohmann/json.hpp>

namespace lullwork {
namespace {

Json files_to_json(const FileFinding& finding) {
  Json files = Json::array();
  for (const Path& file : finding.files) files.push_back(file.string());
  return {{"file_count", finding.file_count}, {"files", files}};
}

Json findings_to_json(const std::vector<FileFinding>& findings) {
  Json all = Json::array();
  for (const FileFinding& finding : findings) {
    Json json = files_to_json(finding);
    json["name"] = finding.name;
    if (!finding.example.empty()) json["example"] = finding.example;
    all.push_back(std::move(json));
  }
  return all;
}

}  // namespace

Json report_to_json(const CorpusReport& report) {
  Json drops = Json::array();
  for (const DropCount& count : report.drops) {
    Json examples = Json::array();
    for (const Dropped& example : count.examples)
      examples.push_back({{"line", example.line}, {"detail", example.detail}});
    drops.push_back(
        {{"reason", count.reason}, {"file", count.file.string()}, {"count", count.count}, {"examples", examples}});
  }
  Json sample = Json::array();
  for (const SampleSpan& span : report.sample) sample.push_back({{"text", span.text}, {"scored", span.scored}});
  return {{"files", report.files},
          {"kept", report.kept},
          {"dropped", report.dropped},
          {"conversations", report.conversations},
          {"shortened", report.shortened},
          {"tokens", report.tokens},
          {"scored_tokens", report.scored_tokens},
          {"long_conversation_tokens", report.p99_conversation_tokens},
          {"too_long", report.too_long},
          {"fitting_context", report.fitting_context},
          {"reasoning_left_out", report.reasoning_left_out},
          {"spelling_special_tokens", report.records_with_special_tokens},
          {"ignored_fields", findings_to_json(report.ignored_fields)},
          {"encodings", findings_to_json(report.encodings)},
          {"test_split", files_to_json(report.test_split)},
          {"drops", drops},
          {"sample", sample}};
}

}  // namespace lullwork
