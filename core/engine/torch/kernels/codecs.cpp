#include "core/engine/torch/kernels/codecs.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>

#include "core/engine/torch/kernels/kernel_launcher.h"
#include "core/engine/torch/kernels/nf4_kernel.h"
#include "core/tensors/codecs/block_coder.h"

namespace lullwork::on_torch {
namespace {

struct CodedBlocks {
  at::Tensor codebooks;  // (blocks, 4) bf16
  at::Tensor codes;      // (weights / 4) bytes, with four codes in each
};

// Gives each weight the index of its nearest level: (blocks, size) and (blocks, 4) -> (blocks, size).
at::Tensor nearest_codes(const at::Tensor& blocks, const at::Tensor& levels) {
  const at::Tensor limits = levels.narrow(1, 0, 3).add(levels.narrow(1, 1, 3)).div_(2);
  return blocks.unsqueeze(2).gt(limits.unsqueeze(1)).sum(2);
}

// Fits four levels to each row of (blocks, size) with Lloyd's algorithm, and codes the weights, as BlockCoder does.
CodedBlocks code_unfused(const at::Tensor& blocks) {
  const at::Tensor peak = blocks.abs().amax(1, true);
  const at::Tensor normalised = blocks.div(peak.clamp_min(BlockCoder::least_magnitude));
  const at::Tensor mean = normalised.mean(1, true);
  const at::Tensor centred = normalised.sub(mean);
  const at::Tensor deviation = centred.square().mean(1, true).sqrt_();
  const at::Tensor inner = deviation.mul(BlockCoder::inner_level);
  const at::Tensor outer = deviation.mul(BlockCoder::outer_level);
  at::Tensor levels = at::cat({outer.neg(), inner.neg(), inner, outer}, 1);
  for (int pass = 0; pass < BlockCoder::lloyd_iterations; ++pass) {
    const at::Tensor codes = nearest_codes(centred, levels);
    for (int code = 0; code < 4; ++code) {
      const at::Tensor is_member = codes.eq(code);
      const at::Tensor members = is_member.sum(1);
      const at::Tensor level = levels.select(1, code);
      level.copy_(level.where(members.eq(0), centred.mul(is_member).sum(1).div_(members)));
    }
  }
  levels = std::get<0>(levels.add_(mean).mul_(peak).sort(1));
  const at::Tensor stored = levels.masked_fill_(levels.abs().lt(BlockCoder::least_magnitude), 0).to(at::kBFloat16);
  const at::Tensor codes = nearest_codes(blocks, stored.to(at::kFloat)).flatten();
  const at::Tensor groups = at::constant_pad_nd(codes, {0, -codes.numel() & 3}).view({-1, 4});
  at::Tensor bytes = groups.select(1, 3);
  for (int64_t i = 2; i >= 0; --i) bytes = groups.select(1, i).add(bytes, 4);
  const at::Tensor has_diverged = peak.le(BlockCoder::most_magnitude).logical_not_();
  return {stored.view(at::kShort).masked_fill_(has_diverged, BlockCoder::diverged), bytes.to(at::kByte)};
}

CodedBlocks code_fused(const at::Tensor& values) {
  const int64_t count = values.numel();
  CodedBlocks coded{values.new_empty({BlockCoder::blocks_for(count), 4}, values.options().dtype(at::kShort)),
                    values.new_empty({BlockCoder::code_bytes_for(count)}, values.options().dtype(at::kByte))};
  const KernelLauncher launch(values);
  // A block is reduced so often that it is fastest on a single warp, which needs no shared memory to reduce.
  launch(coded.codebooks.size(0), BlockCoder::block_size / 4,
         BlockCoder{launch.data(values), count, reinterpret_cast<uint16_t*>(launch.data<int16_t>(coded.codebooks)),
                    launch.data<uint8_t>(coded.codes)});
  return coded;
}

void copy_out(const at::Tensor& tensor, void* target) {
  at::from_blob(target, tensor.sizes(), tensor.scalar_type()).copy_(tensor);
}

void dequantise_unfused(const at::Tensor& target, const at::Tensor& scales, const at::Tensor& codes) {
  const at::Tensor host_levels = at::from_blob(const_cast<float*>(nf4_levels.data()), {16}, at::kFloat);
  const at::Tensor levels = host_levels.to(codes.device(), at::kFloat, /*non_blocking=*/true);
  // Working in chunks bounds the scratch memory.
  constexpr int64_t blocks_at_once = 32'768;
  for (int64_t first = 0; first < scales.size(0); first += blocks_at_once) {
    const int64_t end = first + blocks_at_once;
    const at::Tensor bytes = codes.slice(0, first, end).to(at::kInt);
    const at::Tensor indices = at::stack({bytes.bitwise_and(15), bytes.div(16, "floor")}, 2).flatten();
    const at::Tensor values = levels.index_select(0, indices).view({-1, nf4_block}).mul_(scales.slice(0, first, end));
    const at::Tensor part = target.slice(0, first * nf4_block, end * nf4_block);
    part.copy_(values.flatten().narrow(0, 0, part.numel()));
  }
}

}  // namespace

void dequantise_nf4(KernelSet kernels, const DeviceTensor& target, const DeviceTensor& scales,
                    const DeviceTensor& codes) {
  const int64_t count = target.count();
  const int64_t blocks = nf4_blocks(count);
  if (!kernels.has(Kernel::nf4))
    return dequantise_unfused(as_torch(target, {count}), as_matrix(scales, blocks), as_matrix(codes, blocks));
  const KernelLauncher launch(target);
  dispatch_type(target.type(), [&]<class Scalar>(Scalar) {
    constexpr int64_t weights_per_row = DequantiseNf4<Scalar>::weights_per_row;
    launch((count + weights_per_row - 1) / weights_per_row, weights_per_row / 2,
           DequantiseNf4<Scalar>{reinterpret_cast<const uint16_t*>(launch.data<c10::BFloat16>(scales)),
                                 launch.data<uint8_t>(codes), launch.data<Scalar>(target), count});
  });
}

CodedTensor code_delta(KernelSet kernels, const DeviceTensor& change) {
  // Working in chunks bounds the scratch memory of the unfused path.
  constexpr int64_t max_chunk = 4096 * BlockCoder::block_size;
  const at::Tensor values = as_torch(change, {change.count()});
  CodedTensor result(values.numel());
  for (int64_t first = 0; first < values.numel();) {
    const int64_t remaining = values.numel() - first;
    const int64_t size = std::min(remaining, BlockCoder::block_size);
    const bool fused = kernels.has(Kernel::delta_codec);
    const at::Tensor part = values.narrow(0, first, fused ? remaining : std::min(max_chunk, remaining / size * size));
    const CodedBlocks coded = fused ? code_fused(part) : code_unfused(part.view({-1, size}));
    copy_out(coded.codebooks, &result.codebooks[4 * first / BlockCoder::block_size]);
    copy_out(coded.codes, &result.codes[first / 4]);
    first += part.numel();
  }
  return result;
}

}  // namespace lullwork::on_torch
