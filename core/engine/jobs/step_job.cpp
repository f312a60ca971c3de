// Takes an optimiser step on the volunteers' gradients. It works one tensor at a time, so that the owner need not hold
// the whole model either.
#include <algorithm>
#include <cmath>

#include "core/engine/backend/transfers.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/engine/model/optimiser.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

// Computes the mean gradient over the scored tokens, clipped by its global norm.
class MeanGradient {
 public:
  MeanGradient(const StepJob& job, const Layout& trained, const JobContext& context) : trained_(trained) {
    for (const ScaledGradient& gradient : job.gradients)
      terms_.emplace_back(PackedTensors(context.read_blob(gradient.blob)), gradient.scale);
    int64_t targets = 0;
    for (const RowRange& range : job.rows)
      targets += scored_targets(load_rows({range}, job.shape, context).tokens, job.shape);
    factor_ = 1 / static_cast<double>(std::max<int64_t>(1, targets));
    double squares = 0;
    for (const auto& [name, shape] : trained) {
      for (const double value : of(name).values) squares += value * value;
      context.drop_read_pages();
    }
    factor_ *= std::min(1.0, job.optimiser.gradient_clip / (std::sqrt(squares) + 1e-6));
  }

  Tensor of(const std::string& name) const {
    Tensor sum{trained_.at(name), std::vector<float>(element_count(trained_.at(name)))};
    for (const auto& [packed, scale] : terms_) {
      if (!packed.layout().contains(name)) continue;
      const Tensor term = packed.tensor(name);
      if (term.shape != sum.shape) fail("The gradient's tensor {} does not fit the weights.", name);
      const auto factor = static_cast<float>(scale * factor_);
      for (size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += factor * term.values[i];
    }
    return sum;
  }

 private:
  const Layout& trained_;
  std::vector<std::pair<PackedTensors, double>> terms_;
  double factor_ = 1;
};

Layout adam_layout(Layout layout) {
  std::erase_if(layout, [](const auto& entry) { return is_hidden_matrix(entry.first, entry.second.size()); });
  return layout;
}

class StreamedOptimiser {
 public:
  StreamedOptimiser(const StepJob& job, const JobContext& context)
      : job_(job),
        context_(context),
        trained_(trained_layout(job.shape)),
        gradient_(job, trained_, context),
        momentum_("momentum", read_optional_blob(job.momentum_blob, context), trained_, context.write_part),
        exp_avg_sq_("squares", read_optional_blob(job.exp_avg_sq_blob, context), adam_layout(trained_),
                    context.write_part) {
    if (job.codes_updates)
      residual_.emplace("residual", read_optional_blob(job.residual_blob, context), trained_, context.write_part);
  }

  // Steps every tensor of one part. The returned update holds no tensors unless the job codes its updates.
  std::string step_part(int64_t part) {
    const std::string_view before = context_.read_blob(job_.parts[part]);
    const StreamedSnapshot weights(part_name("weights", part), before, layout_of(view_safetensors(before)),
                                   context_.write_part);
    std::vector<std::string> updates;
    for (const auto& [name, shape] : weights.layout()) {
      TensorSet tensors = weights.read(name);
      if (residual_) {
        updates.push_back(step_coded(name, tensors, *residual_));
      } else {
        step(name, tensors.at(name));
      }
      weights.write(tensors);
      context_.drop_read_pages();
      context_.report_progress(++done_, std::ssize(trained_));
    }
    return join_deltas(updates);
  }

 private:
  // The optimiser's own weights are the published ones plus the quantisation error so far.
  std::string step_coded(const std::string& name, TensorSet& published, const StreamedSnapshot& residual) const {
    const std::vector<float>& published_values = published.at(name).values;
    TensorSet pending = residual.read(name);
    std::vector<float>& values = pending.at(name).values;
    std::ranges::transform(values, published_values, values.begin(), std::plus());
    step(name, pending.at(name));
    std::ranges::transform(values, published_values, values.begin(), std::minus());
    std::string update = encode_delta(pending);
    CodedDelta(update).add_to(published);
    CodedDelta(update).add_to(pending, -1);
    residual.write(pending);
    return update;
  }

  void step(const std::string& name, Tensor& weights) const {
    // MeanGradient has already clipped the gradient as a whole.
    OptimiserSettings unclipped = job_.optimiser;
    unclipped.gradient_clip = 1e30;
    Backend& backend = *context_.device.backend;
    const Optimiser optimiser(backend, {{name, trained_.at(name)}}, unclipped, ElementType::f32);
    const std::map<std::string, DeviceTensor> state = optimiser.state();
    const auto upload = [&](const Tensor& from, const DeviceTensor& to) { backend.upload(to, bytes_of(from)); };
    const auto download = [&](const char* key) { return copy_to_host(backend, state.at(key)[0]); };
    const bool uses_adam = exp_avg_sq_.layout().contains(name);
    upload(weights, state.at("weights.0"));
    upload(gradient_.of(name), optimiser.weights().at(name).gradient);
    upload(momentum_.read(name).at(name), state.at("mean.0"));
    if (uses_adam) upload(exp_avg_sq_.read(name).at(name), state.at("square.0"));
    optimiser.step(job_.number, job_.rate_scale, std::nullopt);
    weights.values = download("weights.0").values;
    momentum_.write({{name, download("mean.0")}});
    if (uses_adam) exp_avg_sq_.write({{name, download("square.0")}});
  }

  const StepJob& job_;
  const JobContext& context_;
  Layout trained_;
  MeanGradient gradient_;
  StreamedSnapshot momentum_;
  StreamedSnapshot exp_avg_sq_;
  std::optional<StreamedSnapshot> residual_;
  int64_t done_ = 0;
};

}  // namespace

JobOutput run(const StepJob& job, const JobContext& context) {
  Layout held;
  for (const Hash& hash : job.parts) held.merge(layout_of(view_safetensors(context.read_blob(hash))));
  require_layout(held, trained_layout(job.shape), "weights");
  Device in_fp32 = context.device;
  in_fp32.precision = Precision::fp32;
  verified_backend(in_fp32);
  StreamedOptimiser optimiser(job, context);
  for (int64_t part = 0; part < std::ssize(job.parts); ++part) {
    const std::string update = optimiser.step_part(part);
    if (job.codes_updates) context.write_part(part_name("update", part), 0, update);
  }
  return {};
}

}  // namespace lullwork
