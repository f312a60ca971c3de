#include "core/engine/torch/kernels/sampling.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include <cmath>

#include "core/engine/torch/elementwise.h"
#include "core/engine/torch/kernels/kernel_launcher.h"
#include "core/engine/torch/kernels/sampling_kernels.h"

namespace lullwork::on_torch {
namespace {

std::vector<int32_t> indices_on_host(const DeviceTensor& tensor) {
  std::vector<int32_t> values(tensor.count());
  download(values.data(), tensor);
  return values;
}

void attend_to_cache_unfused(const CachedAttention& attention, double scale) {
  const std::vector<int32_t> spans = indices_on_host(attention.spans);
  for (int64_t token = 0; token < attention.queries.size(0); ++token) {
    const int32_t* const span = &spans[4 * token];
    const auto visible = [&](const DeviceTensor& cache) {
      const at::Tensor all = as_torch(cache);
      return in_fp32(at::cat({all.narrow(0, span[0], span[1]), all.narrow(0, span[2], span[3])})).transpose(0, 1);
    };
    // The shapes are (key-value heads, the query heads of each, D) and (key-value heads, visible tokens, D).
    const at::Tensor query = in_fp32(as_torch(attention.queries[token])).unflatten(0, {attention.keys.size(1), -1});
    const at::Tensor weights = query.bmm(visible(attention.keys).mT()).mul_(scale).softmax(2);
    as_torch(attention.output[token]).copy_(weights.bmm(visible(attention.values)).flatten(0, 1));
  }
}

// The words are held in 64 bits, since libtorch cannot shift an unsigned number.
at::Tensor mixed_words(at::Tensor words) {
  constexpr int64_t mask = 0xFFFFFFFF;
  // The second factor is written as the negative number with the same low 32 bits, so that no product overflows.
  for (const auto& [shift, factor] : {std::pair<int, int64_t>{16, 0x7FEB352D}, {15, 0x846CA68BLL - (mask + 1)}})
    words = words.bitwise_xor(words.bitwise_right_shift(shift)).mul_(factor).bitwise_and_(mask);
  return words.bitwise_xor(words.bitwise_right_shift(16));
}

void sample_unfused(const TokenSampling& sampling) {
  const std::vector<int32_t> keys = indices_on_host(sampling.keys);
  const double inverse = sampling.temperature > 0 ? 1 / sampling.temperature : 1;
  for (int64_t row = 0; row < sampling.logits.size(0); ++row) {
    const at::Tensor logits = as_torch(sampling.logits[row]);
    const at::Tensor columns = at::arange(logits.numel(), logits.options().dtype(at::kLong));
    const at::Tensor inner = mixed_words(columns.add(keys[2 * row]).bitwise_and_(0xFFFFFFFFLL));
    const at::Tensor words = mixed_words(inner.bitwise_xor(int64_t{static_cast<uint32_t>(keys[(2 * row) + 1])}));
    const at::Tensor uniform =
        words.bitwise_right_shift(1).to(at::kFloat).add_(0.5).mul_(0x1p-31).clamp_max_(1 - 0x1p-24);
    const at::Tensor scores = logits.sub(uniform.neg_().log1p_().neg_().log_(), sampling.temperature);
    const auto [best, drawn] = scores.max(0, /*keepdim=*/true);
    const at::Tensor token = sampling.claimed.defined() ? as_torch(sampling.claimed.rows(row, 1)).to(at::kLong) : drawn;
    const at::Tensor log_sum = logits.mul(inverse).logsumexp(0, /*keepdim=*/true);
    as_torch(sampling.tokens.rows(row, 1)).copy_(drawn);
    as_torch(sampling.figures[row])
        .copy_(at::cat({best.sub(scores.gather(0, token)), logits.gather(0, token).mul(inverse).sub(log_sum),
                        log_sum.div(inverse)}));
  }
}

}  // namespace

void scatter_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids) {
  as_matrix(table, table.size(0)).index_copy_(0, as_torch(ids).to(at::kLong), as_matrix(rows, ids.count()));
}

void attend_to_cache(KernelSet kernels, const CachedAttention& attention) {
  const int64_t width = attention.queries.size(2);
  const double scale = 1 / std::sqrt(static_cast<double>(width));
  if (!kernels.has(Kernel::cached_attention)) return attend_to_cache_unfused(attention, scale);
  const int64_t rows = attention.queries.count() / width;
  const at::Tensor queries = as_torch(attention.queries);
  const at::Tensor scores = queries.new_empty({rows, attention.longest}, queries.options().dtype(at::kFloat));
  const at::Tensor sums = scores.new_empty({rows, width});
  const KernelLauncher launch(queries);
  dispatch_type(attention.queries.type(), [&]<class Scalar>(Scalar) {
    launch(rows, attention.longest + (4 * width),
           AttendToCache<Scalar>{launch.data<Scalar>(queries), launch.data<Scalar>(attention.keys),
                                 launch.data<Scalar>(attention.values), launch.data<int32_t>(attention.spans),
                                 launch.data<Scalar>(attention.output), launch.data(scores), launch.data(sums),
                                 attention.queries.size(1), attention.keys.size(1), width, attention.longest,
                                 static_cast<float>(scale)});
  });
}

void sample(KernelSet kernels, const TokenSampling& sampling) {
  if (!kernels.has(Kernel::sampling)) return sample_unfused(sampling);
  const KernelLauncher launch(sampling.logits);
  launch(sampling.logits.size(0), sampling.logits.size(1),
         SampleToken{launch.data(sampling.logits), launch.data<int32_t>(sampling.keys),
                     launch.data<int32_t>(sampling.claimed), launch.data<int32_t>(sampling.tokens),
                     launch.data(sampling.figures), sampling.logits.size(1), sampling.temperature});
}

}  // namespace lullwork::on_torch
