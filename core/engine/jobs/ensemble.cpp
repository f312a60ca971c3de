#include "core/engine/jobs/ensemble.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/engine/jobs/evaluation.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

// Rows are evaluated in chunks of this many tokens, and each expert is loaded once for a chunk.
constexpr int64_t tokens_per_expert_load = 1 << 20;

// An expert contributes with this weight to the targets of a row from `first` up to but not including `end`.
struct RoutedSpan {
  int64_t row = 0;
  int64_t first = 0;
  int64_t end = 0;
  double weight = 0;
};
// An expert's spans are in the order of the text. The total number of spans does not grow with the number of experts.
using RoutedSpans = std::vector<RoutedSpan>;

std::map<int64_t, RoutedSpans> route_rows(const Shard& rows, const Router& router, const Mixing& mixing) {
  std::map<int64_t, RoutedSpans> assigned;
  for (int64_t row = 0; row < rows.rows(); ++row) {
    PrefixRouter prefix(router);
    std::vector<Route> routes;
    for (int64_t target = 1; target < rows.row_length; ++target) {
      const Token& last = rows.row(row)[target - 1];
      if (last.starts_document) prefix = PrefixRouter(router);
      prefix.add(last.id);
      if (is_routing_point(prefix.length())) {
        routes = prefix.routes(mixing.top_k, mixing.temperature);
        for (const Route& route : routes) assigned[route.expert].push_back({row, target, target, route.weight});
      }
      for (const Route& route : routes) ++assigned[route.expert].back().end;
    }
  }
  return assigned;
}

std::vector<int64_t> rows_in(const RoutedSpans& assigned) {
  std::vector<int64_t> rows;
  for (const RoutedSpan& routed : assigned) {
    if (rows.empty() || rows.back() != routed.row) rows.push_back(routed.row);
  }
  return rows;
}

// Adds the expert's contribution to the probability of each token in the chosen rows.
void add_probabilities(DeviceModel& expert, const Shard& rows, std::span<const int64_t> chosen,
                       const RoutedSpans& assigned, std::vector<double>& probabilities) {
  std::vector<Token> batch;
  for (const int64_t row : chosen) std::ranges::copy(rows.row(row), std::back_inserter(batch));
  const std::vector<float> losses = expert.token_losses(batch);
  auto loss = losses.begin();
  for (const int64_t row : chosen) {
    const auto spans = std::ranges::equal_range(assigned, row, {}, &RoutedSpan::row);
    auto routed = spans.begin();
    for (int64_t target = 1; target < rows.row_length; ++target) {
      if (!rows.row(row)[target].scored) continue;
      const double probability = std::exp(-static_cast<double>(*loss++));
      while (routed != spans.end() && routed->end <= target) ++routed;
      if (routed != spans.end() && routed->first <= target)
        probabilities[(row * rows.row_length) + target] += routed->weight * probability;
    }
  }
}

void add_softmax(const std::vector<float>& logits, double weight, std::vector<double>& probabilities) {
  const double largest = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - largest);
  probabilities.resize(logits.size());
  for (size_t id = 0; id < logits.size(); ++id) probabilities[id] += weight * std::exp(logits[id] - largest) / total;
}

}  // namespace

Ensemble::Ensemble(const ModelRef& model, const Routing& routing, const JobContext& context)
    : model_(model), routing_(routing), context_(context), router_(decode_router(context.read_blob(routing.router))) {
  if (router_.experts() != std::ssize(routing.experts))
    fail("The router knows {} experts, and there are {}.", router_.experts(), routing.experts.size());
  if (model.shape.has_adapter())
    base_ = std::make_unique<DeviceModel>(context.device, model, load_weights(model, context));
}

std::unique_ptr<DeviceModel> Ensemble::load(int64_t expert) const {
  // Otherwise the files of all earlier experts would stay in memory.
  context_.drop_read_pages();
  const StoredTensors tensors = without_peft_prefix(view_safetensors(context_.read_blob(routing_.experts.at(expert))));
  if (base_) return std::make_unique<DeviceModel>(*base_, tensors);
  return std::make_unique<DeviceModel>(context_.device, model_,
                                       ModelWeights{.trainable = tensors, .outlives_model = true});
}

double Ensemble::summed_loss(const Shard& rows, const std::function<void(double done)>& progress) const {
  const std::map<int64_t, RoutedSpans> spans_by_expert = route_rows(rows, router_, routing_.mixing);
  double total_rows = 0;
  for (const auto& [expert, assigned] : spans_by_expert) total_rows += static_cast<double>(rows_in(assigned).size());
  double done = 0;
  std::vector<double> probabilities(rows.tokens.size());
  for (const auto& [expert, assigned] : spans_by_expert) {
    const std::unique_ptr<DeviceModel> model = load(expert);
    const std::vector<int64_t> expert_rows = rows_in(assigned);
    for (std::span<const int64_t> left = expert_rows; !left.empty();) {
      const auto batch_rows = static_cast<size_t>(model->micro_batch_rows());
      // Batches come in only a few sizes, since a back end may keep code and memory for each size that it has met.
      const size_t count = left.size() >= batch_rows ? batch_rows : std::bit_floor(left.size());
      add_probabilities(*model, rows, left.first(count), assigned, probabilities);
      progress((done += static_cast<double>(count)) / total_rows);
      left = left.subspan(count);
    }
  }
  double loss = 0;
  for (int64_t i = 0; i < std::ssize(probabilities); ++i) {
    if (i % rows.row_length != 0 && rows.tokens[i].scored) loss -= std::log(probabilities[i]);
  }
  return loss;
}

Scores Ensemble::evaluate(const Rows& rows) const {
  const ModelShape& shape = model_.shape;
  const int64_t max_rows = std::max<int64_t>(1, tokens_per_expert_load / shape.context);
  double loss = 0;
  int64_t tokens = 0;
  int64_t rows_done = 0;
  for (const RowRange& range : rows) {
    for (int64_t first = 0; first < range.count; first += max_rows) {
      const int64_t count = std::min(max_rows, range.count - first);
      const Shard part = load_rows({{range.shard, range.first + first, count}}, shape, context_);
      loss += summed_loss(part, [&](double done) {
        context_.report_progress(rows_done + static_cast<int64_t>(done * static_cast<double>(count)), row_count(rows));
      });
      tokens += scored_targets(part.tokens, shape);
      rows_done += count;
    }
  }
  return mean_loss(loss, tokens);
}

std::vector<float> Ensemble::next_logits(std::span<const uint32_t> text) {
  for (const uint32_t id : text.subspan(prefix_.length())) prefix_.add(id);
  if (routes_.empty() || is_routing_point(prefix_.length())) {
    routes_ = prefix_.routes(routing_.mixing.top_k, routing_.mixing.temperature);
    std::erase_if(loaded_experts_,
                  [&](const auto& each) { return std::ranges::count(routes_, each.first, &Route::expert) == 0; });
  }
  const TextWindow::View view = window_.advance(text);
  std::vector<double> probabilities;
  for (const Route& route : routes_) {
    std::unique_ptr<DeviceModel>& expert = loaded_experts_[route.expert];
    const bool is_new = !expert;
    if (is_new) expert = load(route.expert);
    add_softmax(is_new || view.starts_over ? expert->begin_text(view.ids) : expert->extend_text(text.back()),
                route.weight, probabilities);
  }
  std::vector<float> logits(probabilities.size());
  std::ranges::transform(probabilities, logits.begin(),
                         [](double probability) { return static_cast<float>(std::log(probability)); });
  return logits;
}

}  // namespace lullwork
