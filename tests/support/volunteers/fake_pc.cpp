#include "tests/support/volunteers/fake_pc.h"

#include <algorithm>

namespace lullwork {

class FakePc::Watcher : public PcWatcher {
 public:
  explicit Watcher(FakePc& pc) : pc_(pc) {}

  PcState poll(const WatchList& list) override {
    const std::scoped_lock lock(pc_.mutex_);
    PcState state = pc_.state_;
    if (!list.gpus || state.on_battery) state.gpus.clear();
    std::erase_if(state.gpus, [&](const auto& reading) {
      return pc_.not_in_nvml_.contains(reading.first) &&
             std::ranges::count(list.system_gpus, reading.first, &Gpu::uuid) == 0;
    });
    return state;
  }

  void keep_awake(bool wanted) override {
    const std::scoped_lock lock(pc_.mutex_);
    pc_.kept_awake_ = wanted;
  }

 private:
  FakePc& pc_;
};

FakePc::FakePc(int gpus) {
  for (int gpu = 0; gpu < gpus; ++gpu)
    state_.gpus[uuid(gpu)] = {.load_percent = 3, .celsius = 50, .watts = 180, .has_per_process_load = true};
}

void FakePc::change(const std::function<void(PcState&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(state_);
}

void FakePc::list_in_vulkan(const VulkanCard& card, bool in_nvml_too) {
  const std::scoped_lock lock(mutex_);
  vulkan_cards_.push_back(card);
  if (!in_nvml_too) not_in_nvml_.insert(describe_devices({}, false, {card}).front().key());
}

VolunteerEdges FakePc::edges() {
  const auto detect = [this] {
    const std::scoped_lock lock(mutex_);
    std::vector<Gpu> gpus;
    gpus.reserve(state_.gpus.size());
    for (const auto& [id, reading] : state_.gpus) {
      if (not_in_nvml_.contains(id)) continue;
      gpus.push_back({static_cast<int>(gpus.size()), "Test GPU " + id.substr(4), id, "580.65", int64_t{8} << 30, 86});
    }
    return describe_devices(gpus, true, vulkan_cards_);
  };
  const auto on_the_cpu = [this](TrainerOptions options) {
    const std::scoped_lock lock(mutex_);
    trainers_.push_back(options);
    options.device = {};
    options.check = false;
    return options;
  };
  return {[this] { return std::make_unique<Watcher>(*this); }, detect, on_the_cpu};
}

bool FakePc::kept_awake() const {
  const std::scoped_lock lock(mutex_);
  return kept_awake_;
}

std::vector<TrainerOptions> FakePc::trainers() const {
  const std::scoped_lock lock(mutex_);
  return trainers_;
}

}  // namespace lullwork
