#include "core/volunteer/trainer_slot.h"

#include "core/base/this_process.h"
#include "core/base/translation.h"
#include "core/volunteer/project_client.h"

namespace lullwork {

Trainer& TrainerSlot::get(double pace, const std::stop_token& permission) {
  mark_used();
  if (trainer_ && !permission_.stop_requested() && threads_ == wanted_threads()) {
    trainer_->set_pace(pace);
    return *trainer_;
  }
  end();
  if (permission.stop_requested()) throw Stopped();
  permission_ = permission;
  threads_ = wanted_threads();
  running_ = true;
  // The supervisor looks more often while there is a trainer to end.
  workshop_.look_again.ring();
  const TrainerOptions options{.gpu_uuid = device_.gpu_uuid(),
                               .threads = threads_,
                               .pace = pace,
                               .background = true,
                               .check = device_.gpu && !checked_};
  Trainer& trainer = trainer_.emplace(workshop_.options.edges.adapt_trainer(options), permission);
  if (const std::string& fault = trainer.ready().fault; !fault.empty()) {
    throw Hopeless(translate("work",
                             "The {} failed its self-test ({}), so none of its work is sent. An overclock, an "
                             "undervolt or a faulty driver is the usual cause.")
                       .with(device_.name, fault));
  }
  checked_ = true;
  return trainer;
}

void TrainerSlot::end() {
  trainer_.reset();
  running_ = false;
}

int TrainerSlot::wanted_threads() const {
  if (workshop_.options.overrides.threads > 0) return workshop_.options.overrides.threads;
  const auto chosen = static_cast<int>(workshop_.settings.current().cpu_threads);
  return chosen > 0 ? std::min(chosen, usable_cores()) : std::max(1, usable_cores() / 2);
}

}  // namespace lullwork
