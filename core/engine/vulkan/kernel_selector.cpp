#include "core/engine/vulkan/kernel_selector.h"

#include <cmath>

#include "core/engine/self_test/operation_checks.h"

namespace lullwork::vulkan {
namespace {

// Most models have heads of this width, so it is checked before any job.
constexpr int64_t usual_head_width = 64;

}  // namespace

KernelSelector::KernelSelector(Backend& backend, Gpu& gpu, const DeviceOptions& options, const Path& tuning_folder)
    : backend_(backend), gpu_(gpu), options_(options), autotuner_(gpu, tuning_folder) {}

template <class Tiles>
std::vector<SelfTestCheck> KernelSelector::choose(
    TypeState& state, bool tries_cooperative, Tiles& in_use,
    const std::function<std::optional<TunedTiles<Tiles>>(bool cooperative)>& tune,
    const std::function<SelfTestCheck()>& run_check) {
  std::vector<SelfTestCheck> checks;
  const auto passes = [&](const Tiles& tiles) {
    in_use = tiles;
    checks.push_back(run_check());
    checks.back().what += formatted(" ({})", tiles.name());
    return checks.back().passed();
  };
  const std::optional<TunedTiles<Tiles>> cooperative =
      state.may_use_cooperative && tries_cooperative ? tune(true) : std::nullopt;
  if (cooperative && !passes(cooperative->tiles)) {
    state.may_use_cooperative = false;
    state.readiness.fallback =
        formatted("The cooperative matrices of the {} failed their self-test ({}), so it uses plain shaders.",
                  gpu_.physical().card.name, first_failure(checks));
  }
  const bool is_sound = cooperative && state.may_use_cooperative;
  if (is_sound && options_.cooperative) return checks;
  // Some drivers offer cooperative matrices on cards that only emulate them, and the plain path is then faster.
  const std::optional<TunedTiles<Tiles>> plain = tune(false);
  if (is_sound && (!plain || cooperative->seconds <= plain->seconds)) return checks;
  if (plain) {
    passes(plain->tiles);
  } else {
    checks.push_back({"shaders", HUGE_VAL, 0, "the driver cannot compile them"});
  }
  return checks;
}

std::vector<SelfTestCheck> KernelSelector::choose_attention(ElementType type, int64_t head_width) {
  TypeState& state = types_.at(type);
  // Where cooperative matrices lost at the usual width, they are not worth compiling for another width.
  const bool tries_cooperative =
      head_width == usual_head_width || state.attention.at(usual_head_width).cooperative_shape;
  return choose<AttentionTiles>(
      state, tries_cooperative, state.attention[head_width],
      [&](bool cooperative) { return autotuner_.attention(type, cooperative, head_width); },
      [&] { return check_attention(backend_, type, head_width); });
}

const Readiness& KernelSelector::prepare(ElementType type) {
  const auto [entry, is_new] = types_.try_emplace(type);
  TypeState& state = entry->second;
  Readiness& readiness = state.readiness;
  if (!is_new) return readiness;
  try {
    state.may_use_cooperative = type == ElementType::f16 && gpu_.physical().cooperative && !options_.plain;
    readiness.checks = check_row_operations(backend_, type);
    readiness.fault = first_failure(readiness.checks);
    const auto record = [&](const std::vector<SelfTestCheck>& checks) {
      readiness.checks.insert(readiness.checks.end(), checks.begin(), checks.end());
      readiness.fault = first_failure({checks.back()});
    };
    const auto choose_matmul = [&] {
      return choose<MatmulTiles>(
          state, true, state.matmul, [&](bool cooperative) { return autotuner_.matmul(type, cooperative); },
          [&] { return check_products(backend_, type); });
    };
    if (readiness.fault.empty()) record(choose_matmul());
    if (readiness.fault.empty()) record(choose_attention(type, usual_head_width));
    // Matrix units that fail in attention are not trusted with matmuls either.
    if (readiness.fault.empty() && state.matmul.cooperative_shape && !state.may_use_cooperative)
      record(choose_matmul());
  } catch (...) {
    // The type must not count as checked if a shortage of memory has cut the checks short.
    types_.erase(entry);
    throw;
  }
  if (readiness.fault.empty()) {
    readiness.choice = formatted("Tuning chose the tiles \"{}\" for products and \"{}\" for attention.",
                                 state.matmul.name(), state.attention.at(usual_head_width).name());
  }
  return readiness;
}

MatmulTiles KernelSelector::matmul(ElementType type) {
  prepare(type);
  return types_.at(type).matmul;
}

AttentionTiles KernelSelector::attention(ElementType type, int64_t head_width) {
  prepare(type);
  std::map<int64_t, AttentionTiles>& known = types_.at(type).attention;
  if (known.contains(head_width)) return known.at(head_width);
  const std::string& card = gpu_.physical().card.name;
  if (attention_candidates(gpu_.physical(), false, head_width).empty())
    fail("This model's heads are {} wide, which is too wide for the shared memory of the {}.", head_width, card);
  try {
    const std::string fault = first_failure({choose_attention(type, head_width).back()});
    if (!fault.empty()) fail("The {} computes wrongly ({}), so it cannot run this model.", card, fault);
  } catch (...) {
    known.erase(head_width);
    throw;
  }
  return known.at(head_width);
}

}  // namespace lullwork::vulkan
