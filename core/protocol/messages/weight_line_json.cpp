#include "core/protocol/messages/weight_line_json.h"

#include <nlohmann/json.hpp>

#include "core/protocol/messages/payloads.h"

namespace lullwork {
namespace {

Json line_to_json(const WeightLine& line) {
  Json chain = Json::array();
  for (const ChainLink& link : line.chain) {
    chain.push_back({{"from", link.from}, {"to", link.to}, {"update", blob_to_json(link.update)}});
  }
  Json base = Json::array();
  for (const BlobRef& blob : line.base) base.push_back(blob_to_json(blob));
  return {{"name", line.name}, {"head", blob_to_json(line.head)}, {"base", base}, {"chain", chain}};
}

WeightLine line_from_json(const Json& json) {
  WeightLine line{text_field(json, "name"), blob_from_json(object_field(json, "head"))};
  for (const Json& blob : array_field(json, "base", 4096)) line.base.push_back(blob_from_json(blob));
  for (const Json& link : array_field(json, "chain", 1024)) {
    line.chain.push_back(
        {hash_field(link, "from"), hash_field(link, "to"), blob_from_json(object_field(link, "update"))});
  }
  return line;
}

}  // namespace

Json lines_to_json(const std::vector<WeightLine>& lines) {
  Json json = Json::array();
  for (const WeightLine& line : lines) json.push_back(line_to_json(line));
  return json;
}

std::vector<WeightLine> lines_field(const Json& json) {
  std::vector<WeightLine> lines;
  for (const Json& line : array_field(json, "lines", 4096)) lines.push_back(line_from_json(line));
  return lines;
}

}  // namespace lullwork
