// A RoundChoice says which of a project's rounds the owner wants.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace lullwork {

// This stands for the round with the lowest held-out loss.
struct BestRound {};
struct LastRound {};

// A number counts the rounds that are in the model, so 0 is the start.
using RoundChoice = std::variant<BestRound, LastRound, int64_t>;

// Reads "best", "last" or a number, and throws a UsageError for anything else.
RoundChoice parse_round_choice(std::string_view text);

}  // namespace lullwork
