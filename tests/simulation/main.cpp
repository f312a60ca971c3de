// This program runs seeds of the simulation, and prints a summary as JSON. For a single seed it also prints the trace.
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "tests/simulation/run.h"

using namespace lullwork;

namespace {

int run_seeds(const std::vector<std::string>& arguments) {
  const std::map<std::string, PlantedBug> bugs = {{"none", PlantedBug::none},
                                                  {"unsynced-blobs", PlantedBug::unsynced_blobs},
                                                  {"unsynced-databases", PlantedBug::unsynced_databases},
                                                  {"double-credit", PlantedBug::double_credit}};
  const uint64_t first = std::stoull(arguments.at(0));
  const uint64_t count = arguments.size() > 1 ? std::stoull(arguments[1]) : 1;
  const PlantedBug bug = bugs.at(arguments.size() > 2 ? arguments[2] : "none");
  const Fixture fixture;
  Counts counts;
  Json broken = Json::array();
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const RunRecord record = simulate(fixture, seed, bug);
    if (count == 1) std::cerr << record.trace;
    for (const auto& [what, times] : record.counts) counts[what] += times;
    if (!record.broken.empty()) broken.push_back({{"seed", seed}, {"how", record.broken}});
  }
  std::cout << Json{{"seeds", count}, {"counts", counts}, {"broken", broken}}.dump(1) << '\n';
  return 0;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return run_seeds({arguments + 1, arguments + count});
  } catch (const std::logic_error&) {
    std::cerr << "Usage: simulate FIRST_SEED [COUNT [unsynced-blobs | unsynced-databases | double-credit]]\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
