#include "core/engine/torch/attention.h"

#include <ATen/ops/_efficient_attention_backward.h>
#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/_flash_attention_backward.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>

#include "core/engine/torch/torch_tensor.h"

namespace lullwork::on_torch {
namespace {

// FlashAttention needs sm_80 and 16 bits. The memory-efficient operator serves every other case on a GPU.
enum class AttentionImpl : uint8_t { cpu, flash, efficient };

// Both GPU operators read a head in pieces of 16 bytes.
constexpr int64_t head_alignment = 8;
// FlashAttention's backward pass of a wider head needs more shared memory than a GeForce card has.
constexpr int64_t max_flash_head_width = 192;
// Documents are one axis of the kernels' grid, which holds at most 65,535 blocks.
constexpr int64_t max_documents_per_call = 32'768;
// On a CPU, a call for each very short document would cost more than its arithmetic. Such documents share one masked
// call of up to this many tokens.
constexpr int64_t max_masked_tokens = 48;
// This is a value of the memory-efficient operator's custom_mask_type.
constexpr int64_t causal_mask = 1;

// An AttentionCall is one call of an operator, on consecutive documents.
struct AttentionCall {
  int64_t first_document = 0;
  int64_t documents = 0;
  int64_t first_token = 0;
  int64_t tokens = 0;
  int64_t max_length = 0;
  // These are the documents' starts within the call, which FlashAttention calls cu_seqlens. The tensor is undefined if
  // the documents are equally long, and so form a batch.
  at::Tensor offsets;
  // The CPU's operator takes no offsets, and gets this (tokens, tokens) mask instead.
  std::optional<at::Tensor> mask;
  // This is set if some document of the call is longer than the sliding window.
  std::optional<int64_t> window;
  // The forward pass saves these for the backward pass. Without dropout, the two seeds are only handed on.
  at::Tensor log_sums;
  std::array<at::Tensor, 2> seeds;

  bool is_batch() const { return tokens == documents * max_length; }

  // Returns the call's part of (N, H, D): as (documents, T, H, D) for a batch, and otherwise as (1, tokens, H, D).
  at::Tensor slice_of(const at::Tensor& heads) const {
    return heads.narrow(0, first_token, tokens).unflatten(0, {is_batch() ? documents : 1, -1});
  }
};

// This is the storage behind Attended::log_sums, which carries the forward pass's calls to the backward pass.
struct SavedForwardPass : DeviceStorage {
  AttentionImpl impl = AttentionImpl::cpu;
  std::vector<AttentionCall> calls;
};

// All three tensors are (B, T, heads, D).
struct Qkv {
  at::Tensor queries;
  at::Tensor keys;
  at::Tensor values;
};

// The backward pass on a GPU takes fp32 scratch memory for each document: 128 rows in FlashAttention, and otherwise as
// many rows as the call's longest document has. Hundreds of short documents beside a long one would take gigabytes, so
// a call ends where its scratch memory passes a few times the size of all queries.
bool can_join(AttentionImpl impl, const AttentionCall& call, int64_t length, int64_t all_tokens) {
  if (call.documents == max_documents_per_call) return false;
  if (call.is_batch() && length == call.max_length) return true;
  if (impl == AttentionImpl::cpu) return call.tokens + length <= max_masked_tokens;
  const int64_t scratch_rows =
      std::max<int64_t>(128, impl == AttentionImpl::flash ? 0 : std::max(call.max_length, length));
  return (call.documents + 1) * scratch_rows <= std::max<int64_t>(4 * all_tokens, 4096);
}

// The mask hides the earlier documents from each token. The operator itself hides the later tokens.
at::Tensor mask_of(const AttentionCall& call, const std::vector<int32_t>& offsets) {
  at::Tensor mask = at::zeros({call.tokens, call.tokens}, at::kFloat);
  for (int64_t i = call.first_document; i < call.first_document + call.documents; ++i) {
    for (int64_t token = offsets[i]; token < offsets[i + 1]; ++token) {
      std::fill_n(mask.mutable_data_ptr<float>() + ((token - call.first_token) * call.tokens),
                  offsets[i] - call.first_token, -INFINITY);
    }
  }
  return mask;
}

// The CPU's operator takes no window either. Its mask for one can be large, and so is made anew for each pass.
std::optional<at::Tensor> cpu_mask_of(const AttentionCall& call) {
  if (!call.window) return call.mask;
  const int64_t side = call.is_batch() ? call.max_length : call.tokens;
  at::Tensor mask = at::full({side, side}, -INFINITY, at::kFloat).tril_(-*call.window);
  return call.mask ? mask.add_(*call.mask) : mask;
}

// FlashAttention counts the tokens to the left of the query, and not the query itself.
std::optional<int64_t> flash_window_of(const AttentionCall& call) {
  return call.window ? std::optional(*call.window - 1) : std::nullopt;
}

std::vector<AttentionCall> plan_calls(AttentionImpl impl, const Documents& documents, int64_t window) {
  const std::vector<int32_t>& offsets = documents.host_offsets;
  std::vector<AttentionCall> calls;
  for (int64_t i = 0; i + 1 < std::ssize(offsets); ++i) {
    const int64_t length = offsets[i + 1] - offsets[i];
    if (calls.empty() || !can_join(impl, calls.back(), length, offsets.back()))
      calls.push_back({.first_document = i, .first_token = offsets[i]});
    AttentionCall& call = calls.back();
    ++call.documents;
    call.tokens += length;
    call.max_length = std::max(call.max_length, length);
  }
  for (AttentionCall& call : calls) {
    if (window > 0 && window < call.max_length) call.window = window;
    if (call.is_batch()) continue;
    if (impl == AttentionImpl::cpu) {
      call.mask = mask_of(call, offsets);
      continue;
    }
    call.offsets = as_torch(documents.offsets.rows(call.first_document, call.documents + 1));
    if (call.first_token > 0) call.offsets = call.offsets.sub(call.first_token);
  }
  return calls;
}

// Pads D to the operators' alignment. Zero channels change neither the scores nor the other channels of the output.
at::Tensor pad_heads(AttentionImpl impl, const at::Tensor& heads) {
  const int64_t missing = impl == AttentionImpl::cpu ? 0 : -heads.size(-1) & (head_alignment - 1);
  return missing == 0 ? heads : at::constant_pad_nd(heads, {0, missing});
}

// Gives each query head a copy of its key or value head: (B, T, kv_heads, D) -> (B, T, query_heads, D).
at::Tensor repeat_kv(const at::Tensor& heads, int64_t query_heads) {
  if (heads.size(2) == query_heads) return heads;
  return heads.unsqueeze(3).expand({-1, -1, -1, query_heads / heads.size(2), -1}).contiguous().flatten(2, 3);
}

// Sums the gradients of the copies: (B, T, query_heads, D) -> (B, T, kv_heads, D).
at::Tensor repeat_kv_backward(const at::Tensor& gradient, int64_t heads) {
  return gradient.size(2) == heads ? gradient : gradient.unflatten(2, {heads, -1}).sum(3);
}

// The CPU's operator takes (B, H, T, D). It accepts and keeps any strides, so transposing copies nothing.
at::Tensor transposed(const at::Tensor& heads) { return heads.transpose(1, 2); }

// With offsets, FlashAttention takes (tokens, H, D), without a batch axis.
at::Tensor for_flash(const AttentionCall& call, const at::Tensor& heads) {
  return call.is_batch() ? heads : heads.squeeze(0);
}

at::Tensor call_forward(AttentionImpl impl, AttentionCall& call, const Qkv& heads, double scale) {
  const std::optional<at::Tensor> offsets = call.is_batch() ? std::nullopt : std::optional(call.offsets);
  at::Tensor output;
  if (impl == AttentionImpl::cpu) {
    std::tie(output, call.log_sums) = at::_scaled_dot_product_flash_attention_for_cpu(
        transposed(heads.queries), transposed(heads.keys), transposed(heads.values), /*dropout_p=*/0,
        /*is_causal=*/true, cpu_mask_of(call), scale);
    return transposed(output);
  }
  if (impl == AttentionImpl::flash) {
    std::tie(output, call.log_sums, call.seeds[0], call.seeds[1], std::ignore) = at::_flash_attention_forward(
        for_flash(call, heads.queries), for_flash(call, heads.keys), for_flash(call, heads.values), offsets, offsets,
        call.max_length, call.max_length, /*dropout_p=*/0, /*is_causal=*/true, /*return_debug_mask=*/false, scale,
        flash_window_of(call));
    return call.is_batch() ? output : output.unsqueeze(0);
  }
  const int64_t query_heads = heads.queries.size(2);
  std::tie(output, call.log_sums, call.seeds[0], call.seeds[1], std::ignore, std::ignore) =
      at::_efficient_attention_forward(heads.queries, repeat_kv(heads.keys, query_heads),
                                       repeat_kv(heads.values, query_heads), /*bias=*/{}, offsets, offsets,
                                       call.max_length, call.max_length, /*dropout_p=*/0, causal_mask,
                                       /*compute_log_sumexp=*/true, scale, /*seqlen_k=*/{}, call.window);
  return output;
}

Qkv call_backward(AttentionImpl impl, const AttentionCall& call, const Qkv& heads, const at::Tensor& output,
                  const at::Tensor& grad_output, double scale) {
  if (impl == AttentionImpl::flash) {
    const auto [queries, keys, values] = at::_flash_attention_backward(
        for_flash(call, grad_output), for_flash(call, heads.queries), for_flash(call, heads.keys),
        for_flash(call, heads.values), for_flash(call, output), call.log_sums, call.offsets, call.offsets,
        call.max_length, call.max_length, /*dropout_p=*/0, /*is_causal=*/true, call.seeds[0], call.seeds[1], scale,
        flash_window_of(call));
    return {queries.view_as(heads.queries), keys.view_as(heads.keys), values.view_as(heads.values)};
  }
  // The CPU's operator could take grouped heads, but it would then have fewer pieces of work to share among threads.
  const at::Tensor keys = repeat_kv(heads.keys, heads.queries.size(2));
  const at::Tensor values = repeat_kv(heads.values, heads.queries.size(2));
  Qkv gradients;
  if (impl == AttentionImpl::cpu) {
    const auto [grad_queries, grad_keys, grad_values] = at::_scaled_dot_product_flash_attention_for_cpu_backward(
        transposed(grad_output), transposed(heads.queries), transposed(keys), transposed(values), transposed(output),
        call.log_sums,
        /*dropout_p=*/0, /*is_causal=*/true, cpu_mask_of(call), scale);
    gradients = {transposed(grad_queries), transposed(grad_keys), transposed(grad_values)};
  } else {
    const std::optional<at::Tensor> offsets = call.is_batch() ? std::nullopt : std::optional(call.offsets);
    std::tie(gradients.queries, gradients.keys, gradients.values, std::ignore) = at::_efficient_attention_backward(
        grad_output, heads.queries, keys, values, /*bias=*/{}, output, offsets, offsets, call.max_length,
        call.max_length, call.log_sums, /*dropout_p=*/0, call.seeds[0], call.seeds[1], causal_mask,
        /*bias_requires_grad=*/false, scale, /*num_splits_key=*/{}, call.window);
  }
  const int64_t key_heads = heads.keys.size(2);
  return {gradients.queries, repeat_kv_backward(gradients.keys, key_heads),
          repeat_kv_backward(gradients.values, key_heads)};
}

// An OutputAssembler gathers the calls' parts of a result with the shape and type of `like`. If there is a single call,
// its part becomes the result without a copy.
class OutputAssembler {
 public:
  explicit OutputAssembler(const DeviceTensor& like) : like_(like) {}

  void add(const AttentionCall& call, const at::Tensor& part) {
    const at::Tensor unpadded = part.size(3) == like_.size(2) ? part : part.narrow(3, 0, like_.size(2));
    if (call.tokens == like_.size(0)) {
      whole_ = unpadded;
      return;
    }
    if (!whole_.defined()) whole_ = part.new_empty(like_.shape());
    call.slice_of(whole_).copy_(unpadded);
  }

  DeviceTensor result() const { return from_torch(whole_, like_.shape(), like_.type()); }

 private:
  const DeviceTensor& like_;
  at::Tensor whole_;
};

at::Tensor input_of(AttentionImpl impl, const AttentionCall& call, const DeviceTensor& tensor) {
  return pad_heads(impl, call.slice_of(as_torch(tensor)));
}

Qkv qkv_of(AttentionImpl impl, const AttentionCall& call, const Attention& attention) {
  return {input_of(impl, call, attention.queries), input_of(impl, call, attention.keys),
          input_of(impl, call, attention.values)};
}

double scale_of(const Attention& attention) { return 1 / std::sqrt(static_cast<double>(attention.queries.size(2))); }

AttentionImpl choose_impl(KernelSet kernels, const DeviceTensor& queries) {
  if (as_torch(queries).is_cpu()) return AttentionImpl::cpu;
  const bool suits_flash = queries.type() != ElementType::f32 && queries.size(2) <= max_flash_head_width;
  return suits_flash && kernels.has(Kernel::flash_attention) ? AttentionImpl::flash : AttentionImpl::efficient;
}

}  // namespace

AttentionOutput attend(KernelSet kernels, const Attention& attention) {
  const auto pass = std::make_shared<SavedForwardPass>();
  pass->impl = choose_impl(kernels, attention.queries);
  pass->calls = plan_calls(pass->impl, *attention.documents, attention.window);
  OutputAssembler output(attention.queries);
  for (AttentionCall& call : pass->calls)
    output.add(call, call_forward(pass->impl, call, qkv_of(pass->impl, call, attention), scale_of(attention)));
  return {output.result(), DeviceTensor(pass, {0}, ElementType::f32)};
}

AttentionGradients attend_backward(const Attention& attention, const AttentionOutput& attended,
                                   const DeviceTensor& output_gradient) {
  const auto& pass = attended.log_sums.storage<SavedForwardPass>();
  const DeviceTensor grad_output = output_gradient.view(attention.queries.shape());
  OutputAssembler queries(attention.queries);
  OutputAssembler keys(attention.keys);
  OutputAssembler values(attention.values);
  for (const AttentionCall& call : pass.calls) {
    const Qkv gradients =
        call_backward(pass.impl, call, qkv_of(pass.impl, call, attention), input_of(pass.impl, call, attended.output),
                      input_of(pass.impl, call, grad_output), scale_of(attention));
    queries.add(call, gradients.queries);
    keys.add(call, gradients.keys);
    values.add(call, gradients.values);
  }
  return {queries.result(), keys.result(), values.result()};
}

}  // namespace lullwork::on_torch
