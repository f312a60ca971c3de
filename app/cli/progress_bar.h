// Shows progress on standard error: a bar on a terminal, and a line for each tenth in a log.
#pragma once

#include <memory>
#include <string>

namespace indicators {
class ProgressBar;
}

namespace lullwork {

class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double done, const std::string& note);

 private:
  std::unique_ptr<indicators::ProgressBar> bar_;
  int percent_ = -1;
  std::string note_;
};

}  // namespace lullwork
