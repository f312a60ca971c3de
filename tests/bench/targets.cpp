#include "tests/bench/targets.h"

#include <algorithm>
#include <iostream>

#include "core/base/error.h"

namespace lullwork {
namespace {

bool missed = false;

void judge(bool met, const std::string& line) {
  missed = missed || !met;
  std::cout << (met ? "met    " : "MISSED ") << line << '\n' << std::flush;
}

}  // namespace

void note(const std::string& text) { std::cout << "    " << text << '\n' << std::flush; }

void below(const std::string& what, double figure, double target, const char* unit) {
  judge(figure < target, formatted("{}: {:.3g} {}, target under {:g}", what, figure, unit, target));
}

void at_most(const std::string& what, double figure, double target, const std::string& beside) {
  judge(figure <= target, formatted("{}: {:.4g}, target at most {:.4g}{}", what, figure, target, beside));
}

void at_least(const std::string& what, double figure, double target) {
  judge(figure >= target, formatted("{}: {:.4g}, target at least {:.4g}", what, figure, target));
}

void known_miss(const std::string& what, double figure, double target, double ceiling, const std::string& beside) {
  const std::string line =
      formatted("{}: {:.4g}, target at most {:.4g}{}; ceiling {:.4g}", what, figure, target, beside, ceiling);
  if (figure > target && figure <= ceiling) {
    std::cout << "known miss " << line << '\n' << std::flush;
  } else {
    judge(figure <= std::min(target, ceiling), line);
  }
}

void require(bool holds, const std::string& condition) {
  if (!holds) judge(false, "the condition that " + condition);
}

int run_cases(const Cases& cases, const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  for (const auto& [name, run] : cases) names.push_back(name);
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) > 0) continue;
    std::cerr << formatted("There is no case \"{}\". Choose from: {}.\n", name, joined(names, ", "));
    return 2;
  }
  try {
    for (const auto& [name, run] : cases) {
      if (!wanted.empty() && std::ranges::count(wanted, name) == 0) continue;
      std::cout << "\n" << name << '\n';
      run();
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return missed ? 1 : 0;
}

}  // namespace lullwork
