// These functions present a sweep as text, as a CSV table and as a plot.
#pragma once

#include "core/owner/sweep/sweep.h"

namespace lullwork {

constexpr const char* sweep_table_name = "sweep.csv";
constexpr const char* sweep_plot_name = "sweep.svg";

std::string sweep_text(const Sweep& sweep);
std::string sweep_csv(const Sweep& sweep);
// Plots the loss against the number of volunteers, with a line for each number of steps.
std::string sweep_svg(const Sweep& sweep);

}  // namespace lullwork
