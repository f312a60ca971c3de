#include "tests/bench/calibration/report.h"

#include <array>
#include <nlohmann/json.hpp>

#include "core/base/text/text.h"
#include "core/jobs/delta_results.h"

namespace lullwork {
namespace {

std::string name_of(const std::optional<Comparison>& comparison) {
  constexpr std::array names = {"same", "unclear", "different"};
  return comparison ? names.at(static_cast<size_t>(comparison->finding)) : "no second replay";
}

Replays replays_of(size_t unit, const DeviceResults& referee, const std::vector<DeviceResults>& devices) {
  Replays replays{referee.deltas.at(unit)};
  for (const DeviceResults& other : devices) {
    if (other.honest && other.device == referee.device &&
        other.precision == second_replay_precision(referee.precision) && unit < other.deltas.size())
      replays.second = other.deltas[unit];
  }
  return replays;
}

Json comparison_of(const TrainJob& job, const Fingerprint& claimed, const Replays& replays) {
  const DeltaMetrics metrics = delta_metrics(claimed, replays.first);
  return {{"steps", job.steps()},
          {"rows_per_step", row_count(job.rows) / job.steps()},
          {"cosine", metrics.cosine},
          {"size", metrics.norm_ratio},
          {"largest_value", metrics.peak_ratio},
          {"furthest_tensor", metrics.worst_tensor_ratio},
          {"by_fixed_limits", name_of(compare(job, claimed, replays.first))},
          {"ruling", name_of(judge(job, claimed, replays))}};
}

}  // namespace

Json calibration_report(const std::vector<TrainJob>& units, const std::vector<DeviceResults>& devices) {
  Json report = {{"devices", Json::array()}, {"comparisons", Json::array()}};
  for (size_t i = 0; i < devices.size(); ++i) {
    const DeviceResults& claimant = devices[i];
    report["devices"].push_back(
        {{"name", claimant.name()}, {"units", claimant.deltas.size()}, {"remark", claimant.remark}});
    if (!report.contains("referee") && !claimant.deltas.empty()) report["referee"] = claimant.name();
    for (const DeviceResults& referee : std::span(devices).first(i)) {
      if (!referee.honest) continue;
      for (size_t unit = 0; unit < std::min(claimant.deltas.size(), referee.deltas.size()); ++unit) {
        Json row = comparison_of(units.at(unit), claimant.deltas[unit], replays_of(unit, referee, devices));
        row.update({{"result", claimant.name()},
                    {"replay", referee.name()},
                    {"honest", claimant.honest},
                    {"round", unit + 1}});
        report["comparisons"].push_back(row);
      }
    }
  }
  return report;
}

std::string calibration_table(const Json& report) {
  const std::string referee = report.value("referee", "no device");
  std::string table = formatted("{:<30}{:>6}{:>6}{:>6}{:>8}{:>7}{:>9}{:>8}  {:<14}{}\n", "Against " + referee, "round",
                                "steps", "rows", "cosine", "size", "largest", "tensor", "fixed limits", "ruling");
  for (const Json& row : report["comparisons"]) {
    if (row["replay"] != referee) continue;
    const auto text = [&](const char* key) { return row[key].get<std::string>(); };
    const auto number = [&](const char* key) { return row[key].get<double>(); };
    table += formatted("{:<30}{:>6}{:>6}{:>6}{:>8.3f}{:>7.2f}{:>9.2f}{:>8.2f}  {:<14}{}\n", text("result"),
                       number("round"), number("steps"), number("rows_per_step"), number("cosine"), number("size"),
                       number("largest_value"), number("furthest_tensor"), text("by_fixed_limits"), text("ruling"));
  }
  for (const Json& device : report["devices"]) {
    if (const auto remark = device["remark"].get<std::string>(); !remark.empty())
      table += formatted("{}: {}\n", device["name"].get<std::string>(), remark);
  }
  return table;
}

}  // namespace lullwork
