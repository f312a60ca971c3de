// A ProgressBar shows progress on standard error. It draws a bar on a terminal, and elsewhere prints a line for each
// tenth.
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

  // `done` is a fraction from 0 to 1.
  void show(double done, const std::string& note);

 private:
  std::unique_ptr<indicators::ProgressBar> bar_;
  int percent_ = -1;
  std::string note_;
};

}  // namespace lullwork
