#include "core/engine/model/optimiser.h"

#include <cmath>
#include <utility>

#include "core/engine/backend/transfers.h"
#include "core/architecture/memory_plan.h"

namespace lullwork {
namespace {

float single(double value) { return static_cast<float>(value); }

// Five Newton-Schulz steps drive every singular value of each (weights, rows, columns) matrix towards 1.
DeviceTensor orthogonalised(Backend& backend, DeviceTensor current) {
  const bool tall = current.size(1) > current.size(2);
  const int64_t side = current.size(tall ? 2 : 1);
  const DeviceTensor gram = backend.allocate({current.size(0), side, side}, current.type());
  const DeviceTensor mix = backend.allocate(gram.shape(), current.type());
  DeviceTensor next = backend.allocate(current.shape(), current.type());
  for (int pass = 0; pass < 5; ++pass) {
    backend.multiply({.result = gram, .left = {current, tall}, .right = {current, !tall}});
    backend.multiply(
        {.result = mix, .left = {gram}, .right = {gram}, .scale = 2.0315, .addend = gram, .addend_scale = -4.7750});
    backend.multiply({.result = next,
                      .left = {tall ? current : mix},
                      .right = {tall ? mix : current},
                      .addend = current,
                      .addend_scale = 3.4445});
    std::swap(current, next);
  }
  return current;
}

}  // namespace

Optimiser::Optimiser(Backend& backend, const Layout& trained, const std::optional<OptimiserSettings>& settings,
                     ElementType type)
    : backend_(backend),
      settings_(settings.value_or(OptimiserSettings())),
      takes_steps_(settings.has_value()),
      type_(type) {
  std::map<std::pair<bool, Shape>, std::vector<std::string>> alike;
  for (const auto& [name, shape] : trained) {
    std::vector<std::string>& names = alike[{is_hidden_matrix(name, shape.size()), shape}];
    names.push_back(name);
    if ((std::ssize(names) + 1) * element_count(shape) > pack_weights) add_pack(std::exchange(names, {}), shape);
  }
  for (const auto& [kind, names] : alike) {
    if (!names.empty()) add_pack(names, kind.second);
  }
}

void Optimiser::add_pack(const std::vector<std::string>& names, const Shape& shape) {
  Shape sizes = shape;
  sizes.insert(sizes.begin(), std::ssize(names));
  Pack pack{.weights = zeros_on(backend_, sizes), .gradients = zeros_on(backend_, sizes)};
  if (takes_steps_) pack.exp_avg = zeros_on(backend_, sizes);
  if (shape.size() > 1 && type_ != ElementType::f32) pack.cast = zeros_on(backend_, sizes, type_);
  if (takes_steps_ && !is_hidden_matrix(names.front(), shape.size())) pack.exp_avg_sq = zeros_on(backend_, sizes);
  for (int64_t i = 0; i < std::ssize(names); ++i) {
    weights_[names[i]] = {.shape = shape,
                          .value = pack.weights[i],
                          .cast = (pack.cast.defined() ? pack.cast : pack.weights)[i],
                          .gradient = pack.gradients[i]};
  }
  packs_.push_back(std::move(pack));
}

void Optimiser::cast_weights() const {
  for (const Pack& pack : packs_) {
    if (pack.cast.defined()) copy(backend_, pack.cast, pack.weights);
  }
}

void Optimiser::zero_gradients() const {
  for (const Pack& pack : packs_) backend_.fill_zero(pack.gradients);
}

DeviceTensor Optimiser::summed_squared_gradients() const {
  DeviceTensor total = zeros_on(backend_, {1});
  for (const Pack& pack : packs_) backend_.add_sum(total, pack.gradients, 1, true);
  return total;
}

DeviceTensor Optimiser::step(int64_t number, double rate_scale, std::optional<double> loss_scale) const {
  DeviceTensor squares = summed_squared_gradients();
  const DeviceTensor factor = backend_.allocate({1}, ElementType::f32);
  backend_.clip_factor(factor, squares,
                       {single(settings_.gradient_clip), single(1 / loss_scale.value_or(1)), loss_scale.has_value()});
  for (const Pack& pack : packs_) {
    if (pack.exp_avg_sq.defined()) {
      step_adam(pack, factor, number, settings_.adam_rate * rate_scale);
    } else {
      step_muon(pack, factor, settings_.muon_rate * rate_scale);
    }
  }
  return squares;
}

void Optimiser::step_adam(const Pack& pack, const DeviceTensor& factor, int64_t number, double rate) const {
  // Norms are not decayed: their resting value is one, not zero.
  const double decay = pack.weights.shape().size() > 2 ? settings_.adam_decay : 0;
  backend_.adam_step(pack, factor,
                     {single(settings_.adam_beta1), single(settings_.adam_beta2), single(1 - (rate * decay)),
                      single(rate / (1 - std::pow(settings_.adam_beta1, number))),
                      single(1 / (1 - std::pow(settings_.adam_beta2, number)))});
}

void Optimiser::step_muon(const Pack& pack, const DeviceTensor& factor, double rate) const {
  DeviceTensor direction = backend_.allocate(pack.weights.shape(), type_);
  backend_.muon_direction(direction, pack, factor, single(settings_.muon_momentum));
  const double aspect = static_cast<double>(pack.weights.size(1)) / static_cast<double>(pack.weights.size(2));
  backend_.muon_step(pack, orthogonalised(backend_, std::move(direction)), factor,
                     single(1 - (rate * settings_.muon_decay)), single(rate * std::sqrt(std::max(1.0, aspect))));
}

std::map<std::string, DeviceTensor> Optimiser::state() const {
  std::map<std::string, DeviceTensor> state;
  for (size_t i = 0; i < packs_.size(); ++i) {
    const std::string number = std::to_string(i);
    state["weights." + number] = packs_[i].weights;
    state["mean." + number] = packs_[i].exp_avg;
    if (packs_[i].exp_avg_sq.defined()) state["square." + number] = packs_[i].exp_avg_sq;
  }
  return state;
}

int64_t Optimiser::state_bytes() const {
  int64_t bytes = 0;
  for (const Pack& pack : packs_) bytes += pack.exp_avg.bytes() + pack.exp_avg_sq.bytes();
  return bytes;
}

}  // namespace lullwork
