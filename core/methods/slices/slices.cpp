#include "core/methods/slices/slices.h"

#include <algorithm>

#include "core/methods/average/reducer.h"
#include "core/models/recipes/costs.h"

namespace lullwork {
namespace {

// A part is halved this often at most, for a card that cannot train it whole.
constexpr int64_t most_pieces = 8;

// The lanes lie in one block for each part, so that every part is handed out in every round.
class SlicesTurn : public AverageReducer {
 public:
  using AverageReducer::AverageReducer;

 private:
  int64_t block_of(int64_t lane) const { return lane * plan_.split.parts / lane_count(); }

  int64_t lanes_for(const CutRequest& request) const override {
    const int64_t fair = rows_for(request);
    const std::vector<int64_t> open = lanes_of(OpenRound::open_lane);
    const int64_t in_block =
        std::ranges::count(open, block_of(open.front()), [&](int64_t lane) { return block_of(lane); });
    if (fair == 0 || fair >= in_block) return std::min(fair, in_block);
    // It leaves either nothing of the block, or a whole unit.
    const bool takes_all = rows_for({in_block, request.min_rows, request.tokens_per_row, request.speed}) == in_block;
    return in_block - fair < request.min_rows && takes_all ? in_block : fair;
  }

  Job job_for(const WorkWanted& wanted, const std::vector<int64_t>& lanes) const override {
    const int64_t parts = plan_.split.parts;
    const int64_t turn = block_of(lanes.front()) + chain_.head.round;
    std::vector<ModelPartition> pieces;
    for (int64_t count = 1; count <= most_pieces; count *= 2) {
      pieces = pieces_of_slice(plan_.model, parts, turn % parts, count);
      if (wanted.memory_bytes == 0 ||
          gpu_memory_bytes(plan_.model, largest_by_memory(plan_.model, pieces)) <= wanted.memory_bytes)
        break;
    }
    TrainJob job = std::get<TrainJob>(AverageReducer::job_for(wanted, lanes));
    // A part comes round again after so many rounds, and then it is the next piece's turn.
    job.trainable = pieces[((turn / parts) + lanes.front()) % pieces.size()].trainable;
    return job;
  }
};

}  // namespace

ModelPartition smallest_slice(const ModelShape& model, int64_t parts) {
  std::vector<ModelPartition> all;
  for (int64_t part = 0; part < parts; ++part)
    std::ranges::copy(pieces_of_slice(model, parts, part, most_pieces), std::back_inserter(all));
  return largest_by_memory(model, all);
}

std::unique_ptr<Method> make_slices(MethodConfig plan) {
  return std::make_unique<AveragingMethod<SlicesTurn>>(std::move(plan));
}

}  // namespace lullwork
