// Finds the final answer in a text, whether a model wrote it or a data set gives it as the reference.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lullwork {

// Returns the text after the model's last </think>, without the blanks around it.
std::string_view without_reasoning(std::string_view text);

// Returns the last \boxed{}, else the first number after the last "####", else the last number. Equal numbers give
// equal strings, so "$1,250.50" and "2501/2" do. A box that holds no plain number gives its text without spaces.
std::optional<std::string> final_number(std::string_view text);

// Returns the capital letter that the text chooses, from A to J, as in "B", "(B) Paris" or "The answer is B".
std::optional<std::string> final_choice(std::string_view text);

}  // namespace lullwork
