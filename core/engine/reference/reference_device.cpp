// Implements every operation in the plainest loops. They give the answers that the other back ends must match.
#include "core/engine/reference/reference_device.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/engine/reference/host_tensor.h"
#include "core/engine/reference/products.h"
#include "core/tensors/codecs/block_coder.h"
#include "core/tensors/codecs/nf4.h"
#include "core/tensors/simd/cpu_lanes.h"
#include "core/tensors/simd/gumbel.h"

namespace lullwork::reference {
namespace {

// Sets each element to `value_at` of its index.
template <class Function>
void fill(const DeviceTensor& target, const Function& value_at) {
  const std::span<float> values = numbers(target);
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = static_cast<float>(value_at(i));
  round_to_type(target);
}

template <class Function>
double sum_over(int64_t count, const Function& term) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

double mean_of(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double log_sum_exp(std::span<const float> logits) {
  const float peak = std::ranges::max(logits);
  return peak + std::log(sum_over(std::ssize(logits), [&](int64_t i) { return std::exp(logits[i] - peak); }));
}

// Both activations are x times the logistic function of something. This gives the activation and its slope.
std::pair<float, float> activated(Activation kind, float x) {
  const float gelu_factor = 2 * std::sqrt(2 / std::numbers::pi_v<float>);
  const bool is_gelu = kind != Activation::swiglu;
  const float inner = is_gelu ? gelu_factor * (x + (0.044715F * x * x * x)) : x;
  const float inner_slope = is_gelu ? gelu_factor * (1 + (3 * 0.044715F * x * x)) : 1;
  const float open = 1 / (1 + std::exp(-inner));
  return {x * open, open + (x * open * (1 - open) * inner_slope)};
}

class ReferenceBackend : public Backend {
 public:
  explicit ReferenceBackend(int threads) : threads_(threads) {}

  const Readiness& prepare(ElementType /*compute_type*/) override { return readiness_; }

  DeviceTensor allocate(const Shape& shape, ElementType type) override { return reference::allocate(shape, type); }
  void upload(const DeviceTensor& target, std::string_view bytes) override { reference::upload(target, bytes); }
  void download(void* target, const DeviceTensor& source) override { reference::download(target, source); }

  void fill_zero(const DeviceTensor& target) override { std::ranges::fill(numbers(target), 0.0F); }

  void combine(const DeviceTensor& target, const DeviceTensor& first, double first_scale, const DeviceTensor& second,
               double second_scale) override {
    const std::span<const float> one = numbers(first);
    const std::span<const float> other = numbers(second);
    fill(target, [&](int64_t i) { return (first_scale * one[i]) + (other.empty() ? 0 : second_scale * other[i]); });
  }

  void copy_columns(const DeviceTensor& target, int64_t target_first, const DeviceTensor& source, int64_t source_first,
                    int64_t count) override {
    for (int64_t row = 0; row < row_count(target); ++row)
      std::ranges::copy(row_of(source, row).subspan(source_first, count), &row_of(target, row)[target_first]);
  }

  void gather_rows(const DeviceTensor& target, const DeviceTensor& table, const DeviceTensor& ids) override {
    for (int64_t row = 0; row < ids.count(); ++row)
      std::ranges::copy(row_of(table, integers(ids)[row]), row_of(target, row).begin());
    round_to_type(target);
  }

  void add_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids,
                const DeviceTensor& /*order*/) override {
    for (int64_t row = 0; row < ids.count(); ++row) {
      const std::span<float> sum = row_of(table, integers(ids)[row]);
      std::ranges::transform(sum, row_of(rows, row), sum.begin(), std::plus());
    }
    round_to_type(table);
  }

  void add_bias(const DeviceTensor& target, const DeviceTensor& bias) override {
    const std::span<const float> values = numbers(target);
    const std::span<const float> added = numbers(bias);
    fill(target, [&](int64_t i) { return values[i] + added[i % added.size()]; });
  }

  void add_column_sums(const DeviceTensor& target, const DeviceTensor& rows) override {
    const std::span<float> sums = numbers(target);
    for (int64_t row = 0; row < row_count(rows); ++row)
      std::ranges::transform(sums, row_of(rows, row), sums.begin(), std::plus());
  }

  void add_sum(const DeviceTensor& total, const DeviceTensor& values, double scale, bool squared) override {
    const std::span<const float> terms = numbers(values);
    const double sum = sum_over(values.count(), [&](int64_t i) { return double{terms[i]} * (squared ? terms[i] : 1); });
    numbers(total)[0] += static_cast<float>(scale * sum);
  }

  void dequantise_nf4(const DeviceTensor& target, const DeviceTensor& scales, const DeviceTensor& codes) override {
    const std::span<const float> block_scales = numbers(scales);
    const std::span<const int32_t> bytes = integers(codes);
    fill(target,
         [&](int64_t i) { return block_scales[i / nf4_block] * nf4_levels[(bytes[i / 2] >> (4 * (i % 2))) & 15]; });
  }

  void multiply(const Product& product) override { reference::multiply(product, threads_); }

  void normalise(const Norm& norm) override {
    if (norm.branch.defined()) combine(norm.sum, norm.stream, 1, norm.branch, 1);
    const std::span<const float> weight = numbers(norm.weight);
    const std::span<const float> bias = numbers(norm.bias);
    const int64_t width = norm.weight.count();
    for (int64_t row = 0; row < row_count(norm.sum); ++row) {
      const std::span<const float> x = row_of(norm.sum, row);
      const double mean = bias.empty() ? 0 : mean_of(x);
      const double squares = sum_over(width, [&](int64_t i) { return (x[i] - mean) * (x[i] - mean); });
      const double inverse = 1 / std::sqrt((squares / static_cast<double>(width)) + norm.epsilon);
      numbers(norm.inverse_deviations)[row] = static_cast<float>(inverse);
      fill(norm.normed[row],
           [&](int64_t i) { return ((x[i] - mean) * inverse * weight[i]) + (bias.empty() ? 0 : bias[i]); });
    }
  }

  void normalise_backward(const NormGradients& gradients) override {
    const std::span<const float> weight = numbers(gradients.weight);
    const std::span<const float> weight_gradient = numbers(gradients.weight_gradient);
    const int64_t width = gradients.weight.count();
    for (int64_t row = 0; row < row_count(gradients.sum); ++row) {
      const std::span<const float> x = row_of(gradients.sum, row);
      const std::span<const float> upstream = row_of(gradients.normed_gradient, row);
      const double mean = gradients.is_layer_norm ? mean_of(x) : 0;
      const double inverse = numbers(gradients.inverse_deviations)[row];
      const auto unit = [&](int64_t i) { return (x[i] - mean) * inverse; };
      const auto weighted = [&](int64_t i) { return upstream[i] * weight[i]; };
      const double along = sum_over(width, [&](int64_t i) { return weighted(i) * unit(i); });
      const double common = gradients.is_layer_norm ? sum_over(width, weighted) : 0;
      fill(gradients.stream_gradient[row], [&](int64_t i) {
        return inverse * (weighted(i) - ((common + (along * unit(i))) / static_cast<double>(width)));
      });
      fill(gradients.weight_gradient, [&](int64_t i) { return weight_gradient[i] + (upstream[i] * unit(i)); });
    }
    combine(gradients.stream_gradient, gradients.stream_gradient, 1, gradients.sum_gradient, 1);
    combine(gradients.branch_gradient, gradients.stream_gradient, 1, {}, 0);
  }

  void rotate(const DeviceTensor& heads, const RopeTable& table, const DeviceTensor& positions,
              bool backward) override {
    const int64_t pairs = table.pairs();
    for (int64_t row = 0; row < row_count(heads); ++row) {
      const std::span<const float> cosines = row_of(table.cosines, integers(positions)[row]);
      const std::span<const float> sines = row_of(table.sines, integers(positions)[row]);
      for (std::span<float> head = row_of(heads, row); !head.empty(); head = head.subspan(table.head_width())) {
        for (int64_t i = 0; i < pairs; ++i) {
          const float sine = backward ? -sines[i] : sines[i];
          const float low = head[i];
          head[i] = (low * cosines[i]) - (head[i + pairs] * sine);
          head[i + pairs] = (head[i + pairs] * cosines[i]) + (low * sine);
        }
      }
    }
    round_to_type(heads);
  }

  void activate(const DeviceTensor& output, Activation kind, const DeviceTensor& input,
                const DeviceTensor& up) override {
    const std::span<const float> x = numbers(input);
    const std::span<const float> factors = numbers(up);
    fill(output, [&](int64_t i) { return activated(kind, x[i]).first * (factors.empty() ? 1 : factors[i]); });
  }

  void activate_backward(Activation kind, const DeviceTensor& input, const DeviceTensor& up,
                         const DeviceTensor& output_gradient) override {
    const std::span<float> x = numbers(input);
    const std::span<float> factors = numbers(up);
    const std::span<const float> upstream = numbers(output_gradient);
    for (size_t i = 0; i < x.size(); ++i) {
      const auto [value, slope] = activated(kind, x[i]);
      x[i] = upstream[i] * slope * (factors.empty() ? 1 : factors[i]);
      if (!factors.empty()) factors[i] = upstream[i] * value;
    }
    round_to_type(input);
    round_to_type(up);
  }

  AttentionOutput attend(const Attention& attention) override { return reference::attend(attention); }

  AttentionGradients attend_backward(const Attention& attention, const AttentionOutput& attended,
                                     const DeviceTensor& output_gradient) override {
    return reference::attend_backward(attention, attended, output_gradient);
  }

  void cross_entropy(const DeviceTensor& losses, const DeviceTensor& logits, const DeviceTensor& targets,
                     double scale) override {
    for (int64_t row = 0; row < row_count(logits); ++row) {
      const std::span<const float> own = row_of(logits, row);
      const int64_t target = integers(targets)[row];
      const double log_sum = log_sum_exp(own);
      numbers(losses)[row] = static_cast<float>(log_sum - own[target]);
      if (scale == 0) continue;
      fill(logits[row], [&](int64_t i) { return scale * (std::exp(own[i] - log_sum) - (i == target ? 1 : 0)); });
    }
  }

  void row_argmax(const DeviceTensor& values, const DeviceTensor& columns, const DeviceTensor& logits) override {
    for (int64_t row = 0; row < row_count(logits); ++row) {
      const std::span<const float> own = row_of(logits, row);
      const auto largest = std::ranges::max_element(own);
      numbers(values)[row] = std::isnan(mean_of(own)) ? NAN : *largest;
      integers(columns)[row] = static_cast<int32_t>(largest - own.begin());
    }
  }

  void scatter_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids) override {
    for (int64_t i = 0; i < ids.count(); ++i)
      std::ranges::copy(numbers(rows[i]), numbers(table[integers(ids)[i]]).begin());
  }
  void attend_to_cache(const CachedAttention& attention) override { reference::attend_to_cache(attention); }

  void sample(const TokenSampling& sampling) override {
    const double temperature = sampling.temperature > 0 ? sampling.temperature : 1;
    for (int64_t row = 0; row < row_count(sampling.logits); ++row) {
      const std::span<float> logits = row_of(sampling.logits, row);
      const std::span<const int32_t> key = integers(sampling.keys[row]);
      std::vector<double> scores(logits.size());
      for (uint32_t i = 0; i < scores.size(); ++i) {
        const double uniform = uniform_for_token(key[0], key[1], i);
        scores[i] = logits[i] - (sampling.temperature * std::log(-std::log1p(-uniform)));
        logits[i] /= static_cast<float>(temperature);
      }
      const auto drawn = static_cast<int32_t>(std::ranges::max_element(scores) - scores.begin());
      const int32_t token = sampling.claimed.defined() ? integers(sampling.claimed)[row] : drawn;
      const double log_sum = log_sum_exp(logits);
      const std::array figures = {scores[drawn] - scores[token], logits[token] - log_sum, log_sum * temperature};
      integers(sampling.tokens)[row] = drawn;
      fill(sampling.figures[row], [&](int64_t i) { return figures.at(i); });
    }
  }

  void route(const ExpertRoutes& routes, const DeviceTensor& counts, const DeviceTensor& logits) override {
    const int64_t experts = logits.size(1);
    const int64_t each = routes.chosen.size(1);
    for (int64_t token = 0; token < logits.size(0); ++token) {
      const std::span<const float> own = row_of(logits, token);
      const double log_sum = log_sum_exp(own);
      fill(routes.probabilities[token], [&](int64_t expert) { return std::exp(own[expert] - log_sum); });
      const std::span<const float> probabilities = row_of(routes.probabilities, token);
      std::vector<int32_t> ranked(experts);
      std::iota(ranked.begin(), ranked.end(), 0);
      if (std::isfinite(log_sum)) std::ranges::stable_sort(ranked, std::greater(), [&](int32_t i) { return own[i]; });
      std::copy_n(ranked.begin(), each, integers(routes.chosen[token]).begin());
      const double total = sum_over(each, [&](int64_t k) { return probabilities[ranked[k]]; });
      fill(routes.gates[token], [&](int64_t k) { return probabilities[ranked[k]] / total; });
    }
    const std::span<int32_t> offsets = integers(routes.segments.offsets);
    int32_t place = offsets[0] = 0;
    for (int64_t expert = 0; expert < experts; ++expert) {
      for (int64_t choice = 0; choice < routes.chosen.count(); ++choice) {
        if (integers(routes.chosen)[choice] != expert) continue;
        integers(routes.sources)[place] = static_cast<int32_t>(choice / each);
        integers(routes.places)[choice] = place++;
      }
      offsets[expert + 1] = place;
      if (counts.defined()) numbers(counts)[expert] += static_cast<float>(place - offsets[expert]);
    }
  }

  void route_backward(const DeviceTensor& logits_gradient, const ExpertRoutes& routes,
                      const DeviceTensor& gates_gradient, const DeviceTensor& last_counts, double balance) override {
    const std::span<const float> counts = numbers(last_counts);
    const double push = balance / std::max(1.0, std::accumulate(counts.begin(), counts.end(), 0.0));
    for (int64_t token = 0; token < logits_gradient.size(0); ++token) {
      const std::span<const float> probabilities = row_of(routes.probabilities, token);
      const std::span<const float> gates = row_of(routes.gates, token);
      const std::span<const float> upstream = row_of(gates_gradient, token);
      const std::span<const int32_t> chosen = integers(routes.chosen[token]);
      const double mean_count = sum_over(std::ssize(counts), [&](int64_t i) { return probabilities[i] * counts[i]; });
      const double mean_given = sum_over(std::ssize(gates), [&](int64_t k) { return gates[k] * upstream[k]; });
      fill(logits_gradient[token], [&](int64_t expert) {
        const auto k = std::ranges::find(chosen, expert) - chosen.begin();
        return (push * probabilities[expert] * (counts[expert] - mean_count)) +
               (k < std::ssize(chosen) ? gates[k] * (upstream[k] - mean_given) : 0);
      });
    }
  }

  void mix_rows(const DeviceTensor& target, const DeviceTensor& sorted, const DeviceTensor& places,
                const DeviceTensor& gates) override {
    for (int64_t token = 0; token < target.size(0); ++token) {
      const std::span<const int32_t> own = integers(places[token]);
      fill(target[token], [&](int64_t i) {
        return sum_over(std::ssize(own), [&](int64_t k) {
          return (gates.defined() ? row_of(gates, token)[k] : 1) * row_of(sorted, own[k])[i];
        });
      });
    }
  }

  void mix_rows_backward(const DeviceTensor& sorted_gradient, const DeviceTensor& gates_gradient,
                         const DeviceTensor& sorted, const ExpertRoutes& routes,
                         const DeviceTensor& output_gradient) override {
    for (int64_t choice = 0; choice < routes.places.count(); ++choice) {
      const int64_t place = integers(routes.places)[choice];
      const std::span<const float> upstream = row_of(output_gradient, choice / routes.places.size(1));
      const std::span<const float> own = row_of(sorted, place);
      fill(sorted_gradient[place], [&](int64_t i) { return numbers(routes.gates)[choice] * upstream[i]; });
      numbers(gates_gradient)[choice] =
          static_cast<float>(sum_over(std::ssize(own), [&](int64_t i) { return own[i] * upstream[i]; }));
    }
  }

  void clip_factor(const DeviceTensor& factor, const DeviceTensor& summed_squares, const Clipping& clipping) override {
    const float norm = clipping.unscale * std::sqrt(numbers(summed_squares)[0]);
    const bool skips = clipping.skips_overflow && !std::isfinite(norm);
    numbers(factor)[0] = skips ? -1 : clipping.unscale * std::min(clipping.limit / (norm + 1e-6F), 1.0F);
  }

  void adam_step(const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates) override {
    const float scale = numbers(factor)[0];
    if (scale < 0) return;
    const std::span<const float> gradients = numbers(param_group.gradients);
    const std::span<const float> exp_avg = numbers(param_group.exp_avg);
    const std::span<const float> exp_avg_sq = numbers(param_group.exp_avg_sq);
    const std::span<const float> weights = numbers(param_group.weights);
    combine(param_group.exp_avg, param_group.exp_avg, rates.beta1, param_group.gradients, (1 - rates.beta1) * scale);
    fill(param_group.exp_avg_sq, [&](int64_t i) {
      return (rates.beta2 * exp_avg_sq[i]) + ((1 - rates.beta2) * scale * gradients[i] * scale * gradients[i]);
    });
    fill(param_group.weights, [&](int64_t i) {
      const float spread = std::sqrt(rates.square_scale * exp_avg_sq[i]) + adam_epsilon;
      return (rates.kept * weights[i]) - (rates.rate * exp_avg[i] / spread);
    });
    combine(param_group.cast, param_group.weights, 1, {}, 0);
  }

  void muon_direction(const DeviceTensor& direction, const ParamGroup& param_group, const DeviceTensor& factor,
                      float momentum) override {
    const float scale = numbers(factor)[0];
    if (scale < 0) return;
    combine(param_group.exp_avg, param_group.exp_avg, momentum, param_group.gradients, scale);
    combine(param_group.gradients, param_group.gradients, scale, param_group.exp_avg, momentum);
    for (int64_t matrix = 0; matrix < direction.size(0); ++matrix) {
      const std::span<const float> own = numbers(param_group.gradients[matrix]);
      const double norm = std::sqrt(sum_over(std::ssize(own), [&](int64_t i) { return double{own[i]} * own[i]; }));
      combine(direction[matrix], param_group.gradients[matrix], 1 / (norm + 1e-7), {}, 0);
    }
  }

  void muon_step(const ParamGroup& param_group, const DeviceTensor& direction, const DeviceTensor& factor, float kept,
                 float rate) override {
    if (numbers(factor)[0] < 0) return;
    combine(param_group.weights, param_group.weights, kept, direction, -rate);
    combine(param_group.cast, param_group.weights, 1, {}, 0);
  }

  CodedTensor code_delta(const DeviceTensor& change) override {
    CodedTensor coded(change.count());
    run_rows(BlockCoder{numbers(change).data(), change.count(), coded.codebooks.data(), coded.codes.data()}, 0,
             BlockCoder::blocks_for(change.count()));
    return coded;
  }

 private:
  int threads_;
  Readiness readiness_;
};

}  // namespace
}  // namespace lullwork::reference

namespace lullwork {

Device open_reference_cpu(const DeviceOptions& options, int threads) {
  return {.backend = std::make_shared<reference::ReferenceBackend>(threads),
          .name = "CPU",
          .details = formatted("plain C++, {}, {} threads", name_of(best_simd_level()), threads),
          .precision = options.precision.value_or(Precision::fp32)};
}

}  // namespace lullwork
