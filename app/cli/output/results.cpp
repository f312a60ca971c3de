#include "app/cli/output/results.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "core/base/clock.h"
#include "core/base/text/text.h"

namespace lullwork {

void print_result(const CommonArguments& arguments, const Json& document, const std::string& text) {
  std::cout << (arguments.json ? to_text(document) : text) << '\n';
}

void print_table(const CommonArguments& arguments, const Json& document, const std::string& table) {
  std::cout << (arguments.json ? to_text(document) + "\n" : printable(table));
}

Json or_null(std::optional<int64_t> number) { return number ? Json(*number) : Json(); }

Json or_null(std::optional<double> number) { return number ? Json(*number) : Json(); }

std::string local_time_text(int64_t time) {
  const LocalTime local = local_time(time);
  return local.day + " " + local.time_of_day;
}

}  // namespace lullwork
