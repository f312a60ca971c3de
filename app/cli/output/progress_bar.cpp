#include "app/cli/output/progress_bar.h"

#include <indicators/progress_bar.hpp>
#include <iostream>

#include "core/base/process/this_process.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace option = indicators::option;

ProgressBar::ProgressBar() {
  if (!stderr_is_terminal()) return;
  bar_ = std::make_unique<indicators::ProgressBar>(option::BarWidth{24}, option::ShowPercentage{true},
                                                   option::Stream{std::cerr});
}

ProgressBar::~ProgressBar() {
  if (bar_ && percent_ >= 0 && !bar_->is_completed()) std::cerr << '\n';
}

void ProgressBar::show(double done, const std::string& note) {
  const int percent = static_cast<int>(100 * done);
  if (bar_ && (percent != percent_ || note != note_)) {
    bar_->set_option(option::PostfixText{note});
    bar_->set_progress(percent);
  } else if (!bar_ && (percent_ < 0 || percent / 10 != percent_ / 10)) {
    std::cerr << formatted("{:3}% {}\n", percent, note);
  }
  percent_ = percent;
  note_ = note;
}

}  // namespace lullwork
