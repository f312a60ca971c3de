#include "core/engine/model/mixture.h"

#include "core/engine/backend/transfers.h"
#include "core/engine/model/layers.h"
#include "core/engine/model/linear.h"

namespace lullwork {
namespace {

using SharedRoutes = std::shared_ptr<const ExpertRoutes>;

// Fills the routes, and returns their gates.
Variable route(Tape& tape, const SharedRoutes& routes, const Variable& logits, const ExpertLoad* load, int64_t layer) {
  Backend& backend = tape.backend();
  backend.route(*routes, load != nullptr ? load->counts()[layer] : DeviceTensor(), logits.value);
  Variable gates = tape.variable(routes->gates, logits.is_tracked());
  if (!gates.is_tracked()) return gates;
  const DeviceTensor last_counts =
      load != nullptr ? load->last_counts()[layer] : zeros_on(backend, {logits.value.size(1)});
  tape.record([&tape, &backend, routes, last_counts, balance = load != nullptr ? load->balance() : 0,
               type = logits.value.type(), slot = gates.gradient, logits_slot = logits.gradient] {
    const DeviceTensor gradient = backend.allocate(routes->probabilities.shape(), type);
    backend.route_backward(gradient, *routes, take_gradient(slot), last_counts, balance);
    tape.add_gradient(logits_slot, gradient);
  });
  return gates;
}

// Turns (N, C) into (N x K, C), sorted by expert, so that each expert works on one range of rows.
Variable sort_by_expert(Tape& tape, const SharedRoutes& routes, const Variable& input) {
  Backend& backend = tape.backend();
  const ElementType type = input.value.type();
  Variable sorted =
      tape.variable(backend.allocate({routes->sources.count(), input.value.size(1)}, type), input.is_tracked());
  backend.gather_rows(sorted.value, input.value, routes->sources);
  if (!sorted.is_tracked()) return sorted;
  tape.record([&tape, &backend, routes, type, shape = input.value.shape(), slot = sorted.gradient,
               input_slot = input.gradient] {
    const DeviceTensor gradient = backend.allocate(shape, type);
    backend.mix_rows(gradient, take_gradient(slot), routes->places, {});
    tape.add_gradient(input_slot, gradient);
  });
  return sorted;
}

// Turns (N x K, C) back into (N, C), by summing each token's K rows with their gates as weights.
Variable mix_by_token(Tape& tape, const SharedRoutes& routes, const Variable& sorted, const Variable& gates) {
  Backend& backend = tape.backend();
  Variable output = tape.variable(backend.allocate({gates.value.size(0), sorted.value.size(1)}, sorted.value.type()),
                                  sorted.is_tracked() || gates.is_tracked());
  backend.mix_rows(output.value, sorted.value, routes->places, gates.value);
  if (!output.is_tracked()) return output;
  tape.record([&tape, &backend, routes, sorted, slot = output.gradient, gates_slot = gates.gradient] {
    const DeviceTensor sorted_gradient = backend.allocate(sorted.value.shape(), sorted.value.type());
    const DeviceTensor gates_gradient = backend.allocate(routes->gates.shape(), ElementType::f32);
    backend.mix_rows_backward(sorted_gradient, gates_gradient, sorted.value, *routes, take_gradient(slot));
    tape.add_gradient(sorted.gradient, sorted_gradient);
    tape.add_gradient(gates_slot, gates_gradient);
  });
  return output;
}

}  // namespace

ExpertRoutes allocate_routes(Backend& backend, int64_t tokens, int64_t experts, int64_t chosen) {
  return {.probabilities = backend.allocate({tokens, experts}, ElementType::f32),
          .chosen = backend.allocate({tokens, chosen}, ElementType::i32),
          .gates = backend.allocate({tokens, chosen}, ElementType::f32),
          .places = backend.allocate({tokens, chosen}, ElementType::i32),
          .sources = backend.allocate({tokens * chosen}, ElementType::i32),
          .segments = {.offsets = backend.allocate({experts + 1}, ElementType::i32), .longest = tokens}};
}

Variable mix_experts(Tape& tape, const Variable& input, const Experts& experts, const ExpertLoad* load, int64_t layer) {
  const auto routes = std::make_shared<const ExpertRoutes>(
      allocate_routes(tape.backend(), input.value.size(0), experts.router->outputs(), experts.chosen));
  const std::shared_ptr<const Segments> segments(routes, &routes->segments);
  const Variable gates = route(tape, routes, linear(tape, input, {{experts.router}})[0], load, layer);
  const Variable sorted = sort_by_expert(tape, routes, input);
  const Variable gate = segmented_linear(tape, sorted, experts.gate, segments);
  const Variable up = segmented_linear(tape, sorted, experts.up, segments);
  const Variable intermediate = activate(tape, Activation::swiglu, gate, up);
  return mix_by_token(tape, routes, segmented_linear(tape, intermediate, experts.down, segments), gates);
}

}  // namespace lullwork
