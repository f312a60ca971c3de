// These functions print figures beside their targets, and run a benchmark's cases.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lullwork {

void note(const std::string& text);
void below(const std::string& what, double figure, double target, const char* unit);
void at_most(const std::string& what, double figure, double target, const std::string& beside = "");
void at_least(const std::string& what, double figure, double target);
// Reports a figure that is known to lie above its target. The benchmark fails only if the figure passes the ceiling.
// docs/measurements.md derives each ceiling from the measured figure.
void known_miss(const std::string& what, double figure, double target, double ceiling, const std::string& beside = "");
// A figure means nothing unless its case ran as described.
void require(bool holds, const std::string& condition);

using Cases = std::vector<std::pair<std::string, std::function<void()>>>;

// Runs the cases that the command line names, or all of them if it names none. Returns the exit status.
int run_cases(const Cases& cases, const std::vector<std::string>& wanted);

}  // namespace lullwork
