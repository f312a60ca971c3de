// Declares the arguments of the back end's larger operations.
//
// In shapes, N counts the tokens of all rows (B x T), C channels, H heads, D a head's channels, E experts and K the
// experts of one token. The compute type is the type of the matrix products: fp32, bf16 or fp16. Other tensors are fp32
// unless they are indices.
#pragma once

#include "core/engine/backend/device_tensor.h"

namespace lullwork {

// A factor of a product is a matrix, or a batch of matrices along a first axis.
struct Factor {
  DeviceTensor tensor;
  bool transposed = false;

  int64_t rows() const { return tensor.size(transposed ? -1 : -2); }
  int64_t columns() const { return tensor.size(transposed ? -2 : -1); }
};

// Describes consecutive ranges of rows whose bounds only the device knows.
struct Segments {
  DeviceTensor offsets;  // (E + 1) i32
  // No segment has more rows than this.
  int64_t longest = 0;
  // A back end that needs the offsets on the host keeps its copy here.
  mutable std::vector<int32_t> host_offsets;
};

// Describes result = scale x left right + addend_scale x addend. The products are summed in fp32.
struct Product {
  // The result is fp32, or has the left factor's type.
  DeviceTensor result;
  Factor left;
  // The right factor has the left factor's type. Beside an fp32 left factor, a single matrix may also have 16 bits.
  Factor right;
  double scale = 1;
  // The addend is undefined, or the result itself, or another tensor of the result's shape and type.
  DeviceTensor addend;
  double addend_scale = 1;
  // If set, only one segment of the left tensor's rows takes part. If that factor is transposed, so do only the same
  // rows of the right tensor, which is not transposed. Otherwise only the same rows of the result are written.
  const Segments* segments = nullptr;
  int64_t segment = 0;
};

// Adds a branch to the residual stream, and normalises the sum: by LayerNorm if there is a bias, and else by RMSNorm.
struct Norm {
  DeviceTensor stream;  // (N, C)
  DeviceTensor branch;  // (N, C) in the compute type, or undefined
  DeviceTensor weight;  // (C)
  DeviceTensor bias;    // (C), or undefined
  double epsilon = 0;
  // The remaining tensors are the results. Without a branch, `sum` is the stream itself.
  DeviceTensor sum;
  DeviceTensor normed;              // (N, C) in the compute type
  DeviceTensor inverse_deviations;  // (N)
};

struct NormGradients {
  // These four are as in the forward pass.
  DeviceTensor sum;
  DeviceTensor weight;
  DeviceTensor inverse_deviations;
  bool is_layer_norm = false;
  DeviceTensor normed_gradient;  // (N, C) in the compute type
  DeviceTensor sum_gradient;     // (N, C), or undefined
                                 // The remaining tensors are the results.
  DeviceTensor stream_gradient;
  DeviceTensor branch_gradient;  // the same values in the compute type, or undefined
  DeviceTensor weight_gradient;  // (C), which is added to, or undefined
};

// Holds the cosines and sines of rotary position embedding (RoPE). Both are (context, pairs).
struct RopeTable {
  DeviceTensor cosines;
  DeviceTensor sines;
  // Each head ends with this many channels that are not rotated.
  int64_t unrotated = 0;

  int64_t pairs() const { return cosines.size(1); }
  int64_t head_width() const { return (2 * pairs()) + unrotated; }
};

// SwiGLU is silu(input) x up, and GeGLU is gelu(input) x up. GELU is the tanh approximation, and has no `up`.
enum class Activation : uint8_t { swiglu, geglu, gelu };

// Says how N tokens divide into documents. The end of a row ends a document too.
struct Documents {
  // The rows are equally long. If they are as many as the documents, each row is one document.
  int64_t rows = 1;
  // This (N) i32 holds each token's position in its document. A token attends to itself and to that many tokens before
  // it.
  DeviceTensor positions;
  // This (N) i32 holds, for each token, the index just past its document's last token.
  DeviceTensor ends;
  // These hold the index of each document's first token, followed by N: on the device as i32, and on the host.
  DeviceTensor offsets;
  std::vector<int32_t> host_offsets;
  // The longest document has this many tokens.
  int64_t longest = 0;
};

// Describes causal attention, scaled by 1 / sqrt(D). Query head h uses the key-value head h / (H / key-value heads).
// All tensors have the compute type.
struct Attention {
  DeviceTensor queries;  // (N, H, D)
  // Both are (N, key-value heads, D).
  DeviceTensor keys;
  DeviceTensor values;
  std::shared_ptr<const Documents> documents;
  // Unless this is zero, a token attends to at most this many tokens, itself included.
  int64_t window = 0;
};

struct AttentionOutput {
  DeviceTensor output;  // (N, H, D)
  // This holds the log-sum-exp of each query's scores, laid out as the back end likes. Only the backward pass reads it.
  DeviceTensor log_sums;
};

struct AttentionGradients {
  DeviceTensor queries;
  DeviceTensor keys;
  DeviceTensor values;
};

// Describes the attention of N new tokens, each of another text, to the keys and values that a cache holds.
struct CachedAttention {
  DeviceTensor output;   // (N, H, D)
  DeviceTensor queries;  // (N, H, D)
  // Both are (slots, key-value heads, D), and hold the new tokens already.
  DeviceTensor keys;
  DeviceTensor values;
  // This (N, 4) i32 gives each token two spans of slots to attend to, each as its first slot and its length. The first
  // span is a prompt that texts may share, and may be empty.
  DeviceTensor spans;
  // No token attends to more slots than this.
  int64_t longest = 0;
};

// Describes Gumbel-max sampling. The token is the first with the largest score, which is its logit plus temperature x
// the noise of core/tensors/simd/gumbel.h.
struct TokenSampling {
  DeviceTensor logits;  // (N, vocabulary), which may be written over
  DeviceTensor keys;    // (N, 2) i32: the low and the high half of each row's key
  float temperature = 0;
  // If this (N) i32 is defined, the figures are those of these tokens, and not of the tokens that are drawn.
  DeviceTensor claimed;
  // The remaining tensors are the results.
  DeviceTensor tokens;  // (N) i32
  // This (N, 3) holds how far a token's score lies below the largest, the token's log-probability, and the log-sum-exp
  // of the row in units of logits. The last is not finite if a logit is NaN. A temperature of 0 counts as 1 in both.
  DeviceTensor figures;
};

// Says which experts the tokens of a mixture go to. The N x K choices are sorted by expert, and then by token.
struct ExpertRoutes {
  DeviceTensor probabilities;  // (N, E): the softmax of the router's logits
  DeviceTensor chosen;         // (N, K) i32: the likeliest experts, the likeliest first
  DeviceTensor gates;          // (N, K): their probabilities, scaled to sum to 1
  DeviceTensor places;         // (N, K) i32: where each choice lies in the sorted order
  DeviceTensor sources;        // (N x K) i32: the token of each sorted choice
  Segments segments;           // each expert's range of the sorted choices
};

// Holds parameters of one shape that one optimiser trains. Each tensor stacks them along its first axis.
struct ParamGroup {
  DeviceTensor weights;
  DeviceTensor gradients;
  // This holds the weights in the compute type. It is undefined where the products read the fp32 weights.
  DeviceTensor cast;
  // These are the moving averages of the gradients and of their squares. Muon has only the first.
  DeviceTensor exp_avg;
  DeviceTensor exp_avg_sq;
};

constexpr float adam_epsilon = 1e-8F;

// AdamW sets weight = kept x weight - rate x exp_avg / (sqrt(square_scale x exp_avg_sq) + adam_epsilon).
struct AdamRates {
  float beta1;
  float beta2;
  // Weight decay leaves this fraction of a weight.
  float kept;
  // These two include their bias corrections.
  float rate;
  float square_scale;
};

// With norm = unscale x sqrt(the gradients' summed squares), their factor is unscale x min(1, limit / (norm + 1e-6)).
struct Clipping {
  float limit;
  // This is the inverse of the loss scale.
  float unscale;
  // If set, a norm that is not finite gives the factor -1, which makes the optimisers skip the step.
  bool skips_overflow;
};

}  // namespace lullwork
