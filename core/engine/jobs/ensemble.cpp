#include "core/engine/jobs/ensemble.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/engine/jobs/evaluate_job.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

// Each expert is loaded once for so many tokens.
constexpr int64_t tokens_at_once = 1 << 20;

// The targets of a row, from `first` up to `end`, in which an expert has a say.
struct Stretch {
  int64_t row = 0;
  int64_t first = 0;
  int64_t end = 0;
  double weight = 0;
};
// In the order of the text. They are as many among hundreds of experts as among a few.
using Duties = std::vector<Stretch>;

std::map<int64_t, Duties> duties_by_expert(const Shard& rows, const Router& router, const Mixing& mixing) {
  std::map<int64_t, Duties> duties;
  for (int64_t row = 0; row < rows.rows(); ++row) {
    Prefix prefix(router);
    std::vector<Route> routes;
    for (int64_t target = 1; target < rows.row_length; ++target) {
      const Token& last = rows.row(row)[target - 1];
      if (last.starts_document) prefix = Prefix(router);
      prefix.add(last.id);
      if (is_routing_point(prefix.length())) {
        routes = prefix.routes(mixing.top_k, mixing.temperature);
        for (const Route& route : routes) duties[route.expert].push_back({row, target, target, route.weight});
      }
      for (const Route& route : routes) ++duties[route.expert].back().end;
    }
  }
  return duties;
}

std::vector<int64_t> rows_in(const Duties& duties) {
  std::vector<int64_t> rows;
  for (const Stretch& stretch : duties) {
    if (rows.empty() || rows.back() != stretch.row) rows.push_back(stretch.row);
  }
  return rows;
}

// Adds the expert's part to the probability of each token in the chosen rows.
void add_chances(DeviceModel& expert, const Shard& rows, std::span<const int64_t> chosen, const Duties& duties,
                 std::vector<double>& chances) {
  std::vector<Token> batch;
  for (const int64_t row : chosen) std::ranges::copy(rows.row(row), std::back_inserter(batch));
  const std::vector<float> losses = expert.token_losses(batch);
  auto loss = losses.begin();
  for (const int64_t row : chosen) {
    const auto stretches = std::ranges::equal_range(duties, row, {}, &Stretch::row);
    auto stretch = stretches.begin();
    for (int64_t target = 1; target < rows.row_length; ++target) {
      if (!rows.row(row)[target].scored) continue;
      const double chance = std::exp(-static_cast<double>(*loss++));
      while (stretch != stretches.end() && stretch->end <= target) ++stretch;
      if (stretch != stretches.end() && stretch->first <= target)
        chances[(row * rows.row_length) + target] += stretch->weight * chance;
    }
  }
}

void add_softmax(const std::vector<float>& logits, double weight, std::vector<double>& chances) {
  const double largest = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - largest);
  chances.resize(logits.size());
  for (size_t id = 0; id < logits.size(); ++id) chances[id] += weight * std::exp(logits[id] - largest) / total;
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
  // Or the files of all earlier experts would stay in memory.
  context_.drop_read_pages();
  const StoredTensors tensors = without_peft_prefix(view_safetensors(context_.read_blob(routing_.experts.at(expert))));
  if (base_) return std::make_unique<DeviceModel>(*base_, tensors);
  return std::make_unique<DeviceModel>(context_.device, model_, ModelWeights{.trainable = tensors, .lasting = true});
}

double Ensemble::summed_loss(const Shard& rows, const std::function<void(double done)>& progress) const {
  const std::map<int64_t, Duties> all = duties_by_expert(rows, router_, routing_.mixing);
  double passes = 0;
  for (const auto& [expert, duties] : all) passes += static_cast<double>(rows_in(duties).size());
  double done = 0;
  std::vector<double> chances(rows.tokens.size());
  for (const auto& [expert, duties] : all) {
    const std::unique_ptr<DeviceModel> model = load(expert);
    const std::vector<int64_t> own = rows_in(duties);
    for (std::span<const int64_t> left = own; !left.empty();) {
      const auto most = static_cast<size_t>(model->rows_at_once());
      // In few sizes, since a back end may keep code and memory for each size that it has met.
      const size_t count = left.size() >= most ? most : std::bit_floor(left.size());
      add_chances(*model, rows, left.first(count), duties, chances);
      progress((done += static_cast<double>(count)) / passes);
      left = left.subspan(count);
    }
  }
  double loss = 0;
  for (int64_t at = 0; at < std::ssize(chances); ++at) {
    if (at % rows.row_length != 0 && rows.tokens[at].scored) loss -= std::log(chances[at]);
  }
  return loss;
}

Scores Ensemble::evaluate(const Rows& rows) const {
  const ModelShape& shape = model_.shape;
  const int64_t most_rows = std::max<int64_t>(1, tokens_at_once / shape.context);
  double loss = 0;
  int64_t tokens = 0;
  int64_t rows_done = 0;
  for (const RowRange& range : rows) {
    for (int64_t first = 0; first < range.count; first += most_rows) {
      const int64_t count = std::min(most_rows, range.count - first);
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
    std::erase_if(writers_,
                  [&](const auto& each) { return std::ranges::count(routes_, each.first, &Route::expert) == 0; });
  }
  const TextWindow::View view = window_.advance(text);
  std::vector<double> chances;
  for (const Route& route : routes_) {
    std::unique_ptr<DeviceModel>& writer = writers_[route.expert];
    const bool is_new = !writer;
    if (is_new) writer = load(route.expert);
    add_softmax(is_new || view.starts_over ? writer->begin_text(view.ids) : writer->extend_text(text.back()),
                route.weight, chances);
  }
  std::vector<float> logits(chances.size());
  std::ranges::transform(chances, logits.begin(), [](double chance) { return static_cast<float>(std::log(chance)); });
  return logits;
}

}  // namespace lullwork
