// Declares all that the model, the optimisers and the jobs need from a device. Each back end implements it once.
//
// Operations run in the order in which they are called, and may return before the device has done them. Only those that
// say so wait for it. A result comes first among the arguments, and is allocated by the caller unless it is returned.
// operands.h explains the shapes and the types.
#pragma once

#include <functional>
#include <optional>

#include "core/base/error.h"
#include "core/engine/backend/operands.h"
#include "core/engine/backend/readiness.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Any operation may throw this error. The device stays usable, and a smaller micro-batch may fit.
class OutOfDeviceMemory : public Error {
 public:
  using Error::Error;
};

// This error means that the driver has reset the GPU or let go of it. This process cannot use the GPU again.
class DeviceReset : public Error {
 public:
  using Error::Error;
};

// Measures how long the device itself takes for the operations between the timer's start and stop().
class DeviceTimer {
 public:
  virtual ~DeviceTimer() = default;
  virtual void stop() = 0;
  // This does not wait, and returns nothing until the device has finished the timed operations.
  virtual std::optional<double> seconds() = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // The first functions control the device itself.

  // Tests the back end's kernels in this compute type, and loads its libraries. Only the first call for a type does so.
  virtual const Readiness& prepare(ElementType compute_type) = 0;
  // Runs the action, and turns the errors of the back end's libraries into Error and the two classes above.
  virtual void guarded(const std::function<void()>& action) { action(); }
  virtual void wait_until_idle() {}
  // Returns null on a device that cannot spill into slower memory, and so needs no watching.
  virtual std::unique_ptr<DeviceTimer> start_timer() { return nullptr; }

  // The next functions manage the device's memory.

  // Gives unused memory back to the driver, and sets the budget anew from what is free now. It may wait for the device.
  virtual void renew_budget() {}
  // Returns what is left of that budget for new tensors, or nothing for a CPU, which has no budget.
  virtual std::optional<int64_t> free_bytes() const { return std::nullopt; }
  // Returns the most GPU memory that tensors have held at once.
  virtual int64_t peak_bytes() const { return 0; }
  virtual DeviceTensor allocate(const Shape& shape, ElementType type) = 0;
  // Returns a read-only tensor that uses these bytes without copying them. It is undefined if the device cannot do
  // that.
  virtual DeviceTensor borrow(const StoredTensor& /*stored*/) { return {}; }
  // The bytes need not be aligned, and the caller may change them once this returns.
  virtual void upload(const DeviceTensor& target, std::string_view bytes) = 0;
  // This waits for the device.
  virtual void download(void* target, const DeviceTensor& source) = 0;

  // The next functions work on elements and rows. They take any mix of the three floating types, and compute in fp32.

  virtual void fill_zero(const DeviceTensor& target) = 0;
  // Sets target = first_scale x first + second_scale x second. `second` may be undefined, and either may be the target.
  virtual void combine(const DeviceTensor& target, const DeviceTensor& first, double first_scale,
                       const DeviceTensor& second, double second_scale) = 0;
  // Copies between two matrices that have the same type and the same number of rows.
  virtual void copy_columns(const DeviceTensor& target, int64_t target_first, const DeviceTensor& source,
                            int64_t source_first, int64_t count) = 0;
  // Sets target[i] = table[ids[i]].
  virtual void gather_rows(const DeviceTensor& target, const DeviceTensor& table, const DeviceTensor& ids) = 0;
  // Computes table[ids[i]] += rows[i], where both have one type. `order` lists every i so that equal ids are
  // neighbours, which lets a back end do without atomic additions. It is undefined if they are neighbours already.
  virtual void add_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids,
                        const DeviceTensor& order) = 0;
  // Adds the fp32 bias (C) to each row of the target (N, C).
  virtual void add_bias(const DeviceTensor& target, const DeviceTensor& bias) = 0;
  // Adds the sum of the rows (N, C) to the fp32 target (C).
  virtual void add_column_sums(const DeviceTensor& target, const DeviceTensor& rows) = 0;
  // Adds scale x the sum of the fp32 values, or of their squares, to the total (1).
  virtual void add_sum(const DeviceTensor& total, const DeviceTensor& values, double scale, bool squared) = 0;
  // `scales` (bf16) and `codes` (u8) are the two parts that core/tensors/codecs/nf4.h describes.
  virtual void dequantise_nf4(const DeviceTensor& target, const DeviceTensor& scales, const DeviceTensor& codes) = 0;

  // The next functions are the decoder's operations.

  virtual void multiply(const Product& product) = 0;
  virtual void normalise(const Norm& norm) = 0;
  virtual void normalise_backward(const NormGradients& gradients) = 0;
  // Applies RoPE to (N, H x D) in place, pairing channel i of a head with channel i + pairs. The backward pass
  // rotates the other way.
  virtual void rotate(const DeviceTensor& heads, const RopeTable& table, const DeviceTensor& positions,
                      bool backward) = 0;
  virtual void activate(const DeviceTensor& output, Activation kind, const DeviceTensor& input,
                        const DeviceTensor& up) = 0;
  // Writes the gradients over `input` and `up`.
  virtual void activate_backward(Activation kind, const DeviceTensor& input, const DeviceTensor& up,
                                 const DeviceTensor& output_gradient) = 0;
  // No back end for a GPU may hold a matrix of all the scores, or a mask of that size.
  virtual AttentionOutput attend(const Attention& attention) = 0;
  virtual AttentionGradients attend_backward(const Attention& attention, const AttentionOutput& attended,
                                             const DeviceTensor& output_gradient) = 0;
  // Gives each token's loss. Unless `scale` is zero, the logits become the gradient of scale x the losses' sum.
  virtual void cross_entropy(const DeviceTensor& losses, const DeviceTensor& logits, const DeviceTensor& targets,
                             double scale) = 0;
  // Gives each row's largest fp32 logit, which is NaN if the row has one, and the first column (i32) that holds it.
  virtual void row_argmax(const DeviceTensor& values, const DeviceTensor& columns, const DeviceTensor& logits) = 0;

  // The next functions generate text.

  // Sets table[ids[i]] = rows[i], where both have one type and no id occurs twice.
  virtual void scatter_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids) = 0;
  virtual void attend_to_cache(const CachedAttention& attention) = 0;
  virtual void sample(const TokenSampling& sampling) = 0;

  // The next functions serve mixtures of experts.

  // Fills the routes from the router's logits (N, E). It adds each expert's choices to `counts` (E), if that is
  // defined.
  virtual void route(const ExpertRoutes& routes, const DeviceTensor& counts, const DeviceTensor& logits) = 0;
  // Besides the gates' gradient, each probability has the gradient balance x its expert's fraction of `last_counts`
  // (E). A fraction is a count divided by the sum of the counts, or by 1 if that sum is smaller.
  virtual void route_backward(const DeviceTensor& logits_gradient, const ExpertRoutes& routes,
                              const DeviceTensor& gates_gradient, const DeviceTensor& last_counts, double balance) = 0;
  // Sets target[n] to the sum over k of gates[n, k] x sorted[places[n, k]]. Undefined gates count as 1.
  virtual void mix_rows(const DeviceTensor& target, const DeviceTensor& sorted, const DeviceTensor& places,
                        const DeviceTensor& gates) = 0;
  virtual void mix_rows_backward(const DeviceTensor& sorted_gradient, const DeviceTensor& gates_gradient,
                                 const DeviceTensor& sorted, const ExpertRoutes& routes,
                                 const DeviceTensor& output_gradient) = 0;

  // The last functions serve the optimisers. `factor` (1) multiplies the gradients, and a negative factor leaves the
  // weights and the optimiser state as they are.

  virtual void clip_factor(const DeviceTensor& factor, const DeviceTensor& summed_squares,
                           const Clipping& clipping) = 0;
  virtual void adam_step(const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates) = 0;
  // With g = factor x gradient, this sets exp_avg = momentum x exp_avg + g. The direction, in the compute type, is g +
  // momentum x exp_avg, divided by (its matrix's Frobenius norm + 1e-7). It writes over the gradients.
  virtual void muon_direction(const DeviceTensor& direction, const ParamGroup& param_group, const DeviceTensor& factor,
                              float momentum) = 0;
  // Sets weight = kept x weight - rate x direction. Like adam_step(), it keeps the group's `cast` up to date.
  virtual void muon_step(const ParamGroup& param_group, const DeviceTensor& direction, const DeviceTensor& factor,
                         float kept, float rate) = 0;
  // Codes an fp32 tensor on the device as BlockCoder does, so that only 2 bits a weight leave the device. It waits for
  // the device.
  virtual CodedTensor code_delta(const DeviceTensor& change) = 0;
};

}  // namespace lullwork
