// A StageBar shows one progress bar after another, for work that comes in stages.
#pragma once

#include "app/cli/output/progress_bar.h"
#include "core/base/process/this_process.h"
#include "core/owner/create/draft.h"

namespace lullwork {

class StageBar {
 public:
  // Ctrl-C stops the work that reports to the result. The StageBar must outlive the result.
  CreationMonitor monitor() {
    const auto show = [this](const std::string& stage, double done) {
      // A stage that is over before its first report needs no bar.
      if (stage != stage_ && done >= 1) return;
      if (stage != stage_ || !bar_) bar_.emplace();
      stage_ = stage;
      bar_->show(done, stage);
    };
    return {show, stop_on_signal()};
  }
  void clear() { bar_.reset(); }

 private:
  std::string stage_;
  std::optional<ProgressBar> bar_;
};

}  // namespace lullwork
