// An ensemble mixes the predictions of several experts. The text before a token chooses that token's experts, and only
// the chosen experts are ever loaded.
#pragma once

#include "core/engine/engine.h"
#include "core/engine/jobs/text_window.h"
#include "core/engine/model/device_model.h"
#include "core/tensors/router.h"

namespace lullwork {

class Ensemble {
 public:
  // All three arguments must outlive the ensemble.
  Ensemble(const ModelRef& model, const Routing& routing, const JobContext& context);

  // Holds one expert in memory at a time. Each row is routed by its own tokens, and routing starts over with each
  // document.
  Scores evaluate(const Rows& rows) const;

  // Call this with the prompt, and then with the whole text after each new token. It holds top_k experts in memory.
  std::vector<float> next_logits(std::span<const uint32_t> text);
  // Returns the experts that produced the last logits, with their weights.
  const std::vector<Route>& routes() const { return routes_; }

 private:
  std::unique_ptr<DeviceModel> load(int64_t expert) const;
  double summed_loss(const Shard& rows, const std::function<void(double done)>& progress) const;

  const ModelRef& model_;
  const Routing& routing_;
  const JobContext& context_;
  Router router_;
  // If the experts are adapters, this model holds the base that they share.
  std::unique_ptr<DeviceModel> base_;

  PrefixRouter prefix_{router_};
  TextWindow window_{model_.shape.context};
  std::vector<Route> routes_;
  std::map<int64_t, std::unique_ptr<DeviceModel>> loaded_experts_;
};

}  // namespace lullwork
