#include "tests/core/engine/second_device_operators.h"

#include <ATen/ops/from_blob.h>

#include "tests/core/engine/second_device.h"

namespace lullwork {
namespace {

using at::Tensor;
using MaybeTensor = const std::optional<Tensor>&;
using MaybeCount = std::optional<int64_t>;

// Locates one document's queries and keys within (B, T, H, D).
struct Document {
  int64_t number;
  int64_t batch;
  int64_t first;
  int64_t queries;
  int64_t keys;

  // Returns a view of the device's memory as (H, tokens, D).
  Tensor of(const Tensor& heads, int64_t tokens) const {
    return seen_from_cpu(heads)[batch].narrow(0, first, tokens).transpose(0, 1);
  }
};

// Describes a call of either attention operator, with all heads as (B, T, H, D).
struct Call {
  Tensor queries;
  Tensor keys;
  Tensor values;
  Tensor offsets;
  int64_t longest;
  bool is_causal;
  double scale;
  // This returns a view of a document's log-sum-exp, as (H, queries).
  std::function<Tensor(const Document&)> log_sums_of;
  // A query sees at most this many keys.
  MaybeCount window;
};

void check_heads(const Call& call) {
  for (const Tensor& heads : {call.queries, call.keys, call.values}) {
    TORCH_CHECK(!heads.is_cpu() && heads.dim() == 4 && heads.scalar_type() == call.queries.scalar_type());
    TORCH_CHECK(heads.stride(3) == 1 && heads.size(3) % 8 == 0, "head_size must be a multiple of 8");
    TORCH_CHECK(reinterpret_cast<uintptr_t>(heads.data_ptr()) % 16 == 0, "the heads are not correctly aligned");
  }
  // One operator lines the mask up with the first key, and the other with the last.
  TORCH_CHECK(!call.is_causal || call.queries.size(1) == call.keys.size(1), "the causal mask is ambiguous");
}

std::vector<Document> documents_of(const Call& call) {
  check_heads(call);
  std::vector<Document> documents;
  if (!call.offsets.defined()) {
    for (int64_t i = 0; i < call.queries.size(0); ++i)
      documents.push_back({i, i, 0, call.queries.size(1), call.keys.size(1)});
    return documents;
  }
  TORCH_CHECK(call.queries.size(0) == 1, "cu_seqlen only supports batch_size=1");
  TORCH_CHECK(!call.offsets.is_cpu() && call.offsets.is_contiguous() && call.longest <= call.queries.size(1));
  const auto* const offsets = call.offsets.const_data_ptr<int32_t>();
  TORCH_CHECK(offsets[0] == 0 && offsets[call.offsets.numel() - 1] == call.queries.size(1), "tokens are left out");
  for (int64_t i = 0; i + 1 < call.offsets.numel(); ++i) {
    const int64_t length = offsets[i + 1] - offsets[i];
    TORCH_CHECK(length > 0 && length <= call.longest, "a document is longer than max_seqlen");
    documents.push_back({i, 0, offsets[i], length, length});
  }
  return documents;
}

// Returns a document's queries, keys, values and scores in fp32, with a key and a value for each query head.
std::array<Tensor, 4> operands_of(const Call& call, const Document& document) {
  const int64_t group = call.queries.size(2) / call.keys.size(2);
  const Tensor queries = document.of(call.queries, document.queries).to(at::kFloat);
  const Tensor keys = document.of(call.keys, document.keys).to(at::kFloat).repeat_interleave(group, 0);
  const Tensor values = document.of(call.values, document.keys).to(at::kFloat).repeat_interleave(group, 0);
  const Tensor scores = queries.bmm(keys.mT()).mul_(call.scale);
  if (call.is_causal) scores.add_(scores.new_full({document.queries, document.keys}, -INFINITY).triu_(1));
  if (call.window) scores.add_(scores.new_full({document.queries, document.keys}, -INFINITY).tril_(-*call.window));
  return {queries, keys, values, scores};
}

Tensor forward(const Call& call, double gain) {
  Tensor output = call.queries.new_empty(call.queries.sizes());
  for (const Document& document : documents_of(call)) {
    const auto [queries, keys, values, scores] = operands_of(call, document);
    call.log_sums_of(document).copy_(scores.logsumexp(2));
    document.of(output, document.queries).copy_(scores.softmax(2).bmm(values).mul_(gain));
  }
  return output;
}

// While it runs, this holds `scratch_rows` more fp32 rows of all heads, as the CUDA operators do.
std::array<Tensor, 3> backward(const Call& call, const Tensor& output, const Tensor& given, int64_t scratch_rows) {
  TORCH_CHECK(output.sizes() == call.queries.sizes() && given.sizes() == output.sizes() && output.is_contiguous());
  const Tensor scratch = output.new_empty({scratch_rows, output.size(2), output.size(3)}, at::kFloat);
  std::array gradients = {output.new_empty(output.sizes()), output.new_empty(call.keys.sizes()),
                          output.new_empty(call.keys.sizes())};
  for (const Document& document : documents_of(call)) {
    const auto [queries, keys, values, scores] = operands_of(call, document);
    const Tensor shares = scores.sub_(call.log_sums_of(document).unsqueeze(2)).exp_();
    const Tensor own = document.of(given, document.queries).to(at::kFloat);
    const Tensor along = own.mul(document.of(output, document.queries)).sum(2, true);
    const Tensor of_scores = own.bmm(values.mT()).sub_(along).mul_(shares).mul_(call.scale);
    const auto grouped = [&](const Tensor& heads) { return heads.unflatten(0, {call.keys.size(2), -1}).sum(1); };
    document.of(gradients[0], document.queries).copy_(of_scores.bmm(keys));
    document.of(gradients[1], document.keys).copy_(grouped(of_scores.mT().bmm(queries)));
    document.of(gradients[2], document.keys).copy_(grouped(shares.mT().bmm(own)));
  }
  return gradients;
}

int64_t count_documents(const Tensor& queries, const Tensor& offsets) {
  return offsets.defined() ? offsets.numel() - 1 : queries.size(0);
}

// The log-sum-exp is (documents, H, the longest document rounded up to 32).
Call efficient_call(const Tensor& queries, const Tensor& keys, const Tensor& values, MaybeTensor bias,
                    MaybeTensor offsets, int64_t longest, int64_t mask, std::optional<double> scale,
                    const Tensor& log_sums, MaybeCount window) {
  ++second_device().efficient_calls;
  TORCH_CHECK(!bias || !bias->defined(), "a mask of all the scores was given");
  TORCH_CHECK(queries.size(2) == keys.size(2), "the memory-efficient operator takes no grouped heads");
  TORCH_CHECK(!offsets || offsets->defined());
  const auto log_sums_of = [log_sums](const Document& document) {
    return seen_from_cpu(log_sums)[document.number].narrow(1, 0, document.queries);
  };
  return {queries,     keys,  values, offsets.value_or(Tensor()), longest, mask != 0, scale.value_or(NAN),
          log_sums_of, window};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, c10::SymInt, c10::SymInt> efficient_forward(
    const Tensor& queries, const Tensor& keys, const Tensor& values, MaybeTensor bias, MaybeTensor offsets,
    MaybeTensor /*key_offsets*/, MaybeCount longest, MaybeCount /*longest_keys*/, double /*dropout*/, int64_t mask,
    bool keeps_log_sums, std::optional<double> scale, MaybeTensor /*key_lengths*/, MaybeCount window) {
  TORCH_CHECK(keeps_log_sums);
  const int64_t length = offsets ? longest.value_or(0) : queries.size(1);
  const Tensor log_sums = queries.new_empty(
      {count_documents(queries, offsets.value_or(Tensor())), queries.size(2), (length + 31) / 32 * 32}, at::kFloat);
  const Call call = efficient_call(queries, keys, values, bias, offsets, length, mask, scale, log_sums, window);
  const Tensor seed = seen_from_cpu(queries).new_empty({}, at::kLong);
  return {forward(call, 1), log_sums, seed, seed, length, length};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> efficient_backward(
    const Tensor& given, const Tensor& queries, const Tensor& keys, const Tensor& values, MaybeTensor bias,
    const Tensor& output, MaybeTensor offsets, MaybeTensor /*key_offsets*/, int64_t longest, int64_t /*longest_keys*/,
    const Tensor& log_sums, double /*dropout*/, const Tensor& /*seed*/, const Tensor& /*offset*/, int64_t mask,
    bool /*bias_is_trained*/, std::optional<double> scale, MaybeCount /*splits*/, MaybeCount window,
    bool /*shares_storage*/) {
  const Call call = efficient_call(queries, keys, values, bias, offsets, longest, mask, scale, log_sums, window);
  const auto gradients = backward(call, output, given, count_documents(queries, call.offsets) * longest);
  return {gradients[0], gradients[1], gradients[2], {}};
}

// With offsets, the heads come without a batch axis, so this adds one.
Tensor as_batch(const Tensor& heads, const Tensor& offsets) {
  TORCH_CHECK(heads.dim() == (offsets.defined() ? 3 : 4), "FlashAttention was given heads of the wrong shape");
  return offsets.defined() ? heads.unsqueeze(0) : heads;
}

// The log-sum-exp is (B, H, T), and with offsets (H, all tokens).
Call flash_call(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& offsets, int64_t longest,
                bool is_causal, std::optional<double> scale, const Tensor& log_sums, MaybeCount window_left) {
  ++second_device().flash_calls;
  TORCH_CHECK(second_device().has_flash_attention, "FlashAttention only supports Ampere GPUs or newer.");
  TORCH_CHECK(queries.scalar_type() != at::kFloat && queries.size(-1) <= 192);
  const auto log_sums_of = [log_sums](const Document& document) {
    const Tensor all = seen_from_cpu(log_sums);
    return all.dim() == 3 ? all[document.batch] : all.narrow(1, document.first, document.queries);
  };
  return {as_batch(queries, offsets),
          as_batch(keys, offsets),
          as_batch(values, offsets),
          offsets,
          longest,
          is_causal,
          scale.value_or(NAN),
          log_sums_of,
          window_left ? MaybeCount(*window_left + 1) : std::nullopt};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> flash_forward(
    const Tensor& queries, const Tensor& keys, const Tensor& values, MaybeTensor offsets, MaybeTensor /*key_offsets*/,
    int64_t longest, int64_t /*longest_keys*/, double /*dropout*/, bool is_causal, bool /*debugs*/,
    std::optional<double> scale, MaybeCount window_left, MaybeCount /*window_right*/, MaybeTensor /*key_lengths*/,
    MaybeTensor /*slopes*/) {
  TORCH_CHECK(!offsets || offsets->defined());
  const Tensor log_sums = offsets ? queries.new_empty({queries.size(1), queries.size(0)}, at::kFloat)
                                  : queries.new_empty({queries.size(0), queries.size(2), queries.size(1)}, at::kFloat);
  const Call call =
      flash_call(queries, keys, values, offsets.value_or(Tensor()), longest, is_causal, scale, log_sums, window_left);
  const Tensor state = queries.new_empty({2}, at::kLong);
  return {forward(call, second_device().flash_gain).view_as(queries), log_sums, state, state, {}};
}

std::tuple<Tensor, Tensor, Tensor> flash_backward(const Tensor& given, const Tensor& queries, const Tensor& keys,
                                                  const Tensor& values, const Tensor& output, const Tensor& log_sums,
                                                  const Tensor& offsets, const Tensor& /*key_offsets*/, int64_t longest,
                                                  int64_t /*longest_keys*/, double /*dropout*/, bool is_causal,
                                                  const Tensor& /*state*/, const Tensor& /*unused*/,
                                                  std::optional<double> scale, MaybeCount window_left,
                                                  MaybeCount /*window_right*/) {
  const Call call = flash_call(queries, keys, values, offsets, longest, is_causal, scale, log_sums, window_left);
  const int64_t scratch_rows =
      (call.queries.size(0) * call.queries.size(1)) + (128 * count_documents(queries, offsets));
  const auto gradients = backward(call, as_batch(output, offsets), as_batch(given, offsets), scratch_rows);
  return {gradients[0].view_as(queries), gradients[1].view_as(keys), gradients[2].view_as(values)};
}

// Like CUDA's operator, this takes the addend from the result, whatever addend it is given.
Tensor& product_in_mixed_types(const Tensor& addend, const Tensor& left, const Tensor& right, at::ScalarType type,
                               const at::Scalar& kept, const at::Scalar& scale, Tensor& result) {
  TORCH_CHECK(addend.is_same(result) && left.scalar_type() == right.scalar_type());
  TORCH_CHECK(type == at::kFloat && result.scalar_type() == type && !left.is_cpu() && !right.is_cpu());
  seen_from_cpu(result).baddbmm_(seen_from_cpu(left).to(type), seen_from_cpu(right).to(type), kept, scale);
  return result;
}

}  // namespace

at::Tensor seen_from_cpu(const at::Tensor& tensor) {
  return tensor.is_cpu() ? tensor : at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.dtype());
}

void add_cuda_operators(torch::Library& library) {
  library.impl("_efficient_attention_forward", efficient_forward);
  library.impl("_efficient_attention_backward", efficient_backward);
  library.impl("_flash_attention_forward", flash_forward);
  library.impl("_flash_attention_backward", flash_backward);
  library.impl("baddbmm.dtype_out", product_in_mixed_types);
}

}  // namespace lullwork
