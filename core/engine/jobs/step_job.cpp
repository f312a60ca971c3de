// Takes a step on the crowd's gradients, one tensor at a time, so that the owner too need not hold the model.
#include <algorithm>
#include <cmath>

#include "core/engine/backend/transfers.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/model/optimiser.h"
#include "core/tensors/codecs/packed.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

// The mean over the scored tokens, clipped as a whole.
class Gradient {
 public:
  Gradient(const StepJob& job, const Layout& trained, const JobContext& context) : trained_(trained) {
    for (const ScaledGradient& each : job.gradients)
      terms_.emplace_back(PackedTensors(context.read_blob(each.blob)), each.scale);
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
      for (size_t at = 0; at < sum.values.size(); ++at) sum.values[at] += factor * term.values[at];
    }
    return sum;
  }

 private:
  const Layout& trained_;
  std::vector<std::pair<PackedTensors, double>> terms_;
  double factor_ = 1;
};

Layout of_adam(Layout layout) {
  std::erase_if(layout, [](const auto& entry) { return is_hidden_matrix(entry.first, entry.second.size()); });
  return layout;
}

class Stepper {
 public:
  Stepper(const StepJob& job, const JobContext& context)
      : job_(job),
        context_(context),
        trained_(trained_layout(job.shape)),
        gradient_(job, trained_, context),
        momentum_("momentum", read(job.momentum_blob), trained_, context.write_part),
        squares_("squares", read(job.squares_blob), of_adam(trained_), context.write_part) {
    if (job.codes_updates) residual_.emplace("residual", read(job.residual_blob), trained_, context.write_part);
  }

  // Returns the part's update, if that is coded.
  std::string step_part(int64_t part) {
    const std::string_view before = context_.read_blob(job_.parts[part]);
    const StreamedSnapshot weights(part_name("weights", part), before, layout_of(view_safetensors(before)),
                                  context_.write_part);
    std::vector<std::string> updates;
    for (const auto& [name, shape] : weights.layout()) {
      TensorSet one = weights.take(name);
      if (residual_) {
        updates.push_back(step_coded(name, one, *residual_));
      } else {
        step(name, one.at(name));
      }
      weights.put(one);
      context_.drop_read_pages();
      context_.report_progress(++done_, std::ssize(trained_));
    }
    return join_deltas(updates);
  }

 private:
  std::string_view read(const std::optional<std::string>& hash) const { return hash ? context_.read_blob(*hash) : ""; }

  // The optimiser's own weights are the published ones plus what coding has dropped so far.
  std::string step_coded(const std::string& name, TensorSet& published, const StreamedSnapshot& residual) const {
    const std::vector<float>& shown = published.at(name).values;
    TensorSet owed = residual.take(name);
    std::vector<float>& values = owed.at(name).values;
    std::ranges::transform(values, shown, values.begin(), std::plus());
    step(name, owed.at(name));
    std::ranges::transform(values, shown, values.begin(), std::minus());
    std::string update = encode_delta(owed);
    CodedDelta(update).add_to(published);
    CodedDelta(update).add_to(owed, -1);
    residual.put(owed);
    return update;
  }

  void step(const std::string& name, Tensor& weights) const {
    OptimiserSettings clipped = job_.optimiser;
    clipped.gradient_clip = 1e30;
    Backend& backend = *context_.device.backend;
    const Optimiser optimiser(backend, {{name, trained_.at(name)}}, clipped, ElementType::f32);
    const std::map<std::string, DeviceTensor> state = optimiser.state();
    const auto send = [&](const Tensor& from, const DeviceTensor& to) { backend.upload(to, bytes_of(from)); };
    const auto fetch = [&](const char* key) { return copy_to_host(backend, state.at(key)[0]); };
    const bool has_squares = squares_.layout().contains(name);
    send(weights, state.at("weights.0"));
    send(gradient_.of(name), optimiser.weights().at(name).gradient);
    send(momentum_.take(name).at(name), state.at("mean.0"));
    if (has_squares) send(squares_.take(name).at(name), state.at("square.0"));
    optimiser.step(job_.number, job_.rate_scale, std::nullopt);
    weights.values = fetch("weights.0").values;
    momentum_.put({{name, fetch("mean.0")}});
    if (has_squares) squares_.put({{name, fetch("square.0")}});
  }

  const StepJob& job_;
  const JobContext& context_;
  Layout trained_;
  Gradient gradient_;
  StreamedSnapshot momentum_;
  StreamedSnapshot squares_;
  std::optional<StreamedSnapshot> residual_;
  int64_t done_ = 0;
};

}  // namespace

JobOutput run(const StepJob& job, const JobContext& context) {
  Layout held;
  for (const std::string& hash : job.parts) held.merge(layout_of(view_safetensors(context.read_blob(hash))));
  require_layout(held, trained_layout(job.shape), "weights");
  Device in_fp32 = context.device;
  in_fp32.precision = Precision::fp32;
  proven_backend(in_fp32);
  Stepper stepper(job, context);
  for (int64_t part = 0; part < std::ssize(job.parts); ++part) {
    const std::string update = stepper.step_part(part);
    if (job.codes_updates) context.write_part(part_name("update", part), 0, update);
  }
  return {};
}

}  // namespace lullwork
