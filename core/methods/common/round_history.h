// RoundHistory manages the earlier rounds that a method keeps. It finds the best one, rolls back to one, and retires
// the blobs of those that are dropped.
#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <optional>
#include <vector>

#include "core/methods/method.h"

namespace lullwork {

template <class Point>
concept KeptPoint = requires(const Point& point, const Hash& hash) {
  { point.round } -> std::convertible_to<int64_t>;
  { point.measured_loss() } -> std::same_as<std::optional<double>>;
  { point.hashes() } -> std::same_as<std::vector<Hash>>;
  { point.needs(hash) } -> std::same_as<bool>;
};

// Returns the measured round with the lowest loss, or null if none is measured. The later round wins a tie.
template <KeptPoint Point>
const Point* best_measured(const std::vector<Point>& points) {
  const Point* best = nullptr;
  for (const Point& point : points) {
    if (point.measured_loss() && (best == nullptr || point.measured_loss() <= best->measured_loss())) best = &point;
  }
  return best;
}

template <KeptPoint Point>
class RoundHistory {
 public:
  using Predicate = std::function<bool(const Point&)>;

  // Both lists belong to the method's state, and have the oldest round first. `undone` has the rounds that a rollback
  // has set aside. `is_in_use` tells whether the rest of the state needs a blob.
  RoundHistory(std::vector<Point>& kept, std::vector<Point>& undone, Decision& decision,
               std::function<bool(const Hash&)> is_in_use)
      : kept_(kept), undone_(undone), decision_(decision), is_in_use_(std::move(is_in_use)) {}

  // Blobs with equal contents share one hash, so another round may still need a blob that one round has let go.
  void retire_unless_needed(const Hash& hash) {
    const auto needs_it = [&](const Point& point) { return point.needs(hash); };
    if (hash.empty() || is_in_use_(hash)) return;
    if (std::ranges::none_of(kept_, needs_it) && std::ranges::none_of(undone_, needs_it))
      decision_.retired.push_back(hash);
  }
  void retire_unless_needed(const Point& point) {
    for (const Hash& hash : point.hashes()) retire_unless_needed(hash);
  }

  void drop_kept_if(const Predicate& is_unwanted) { drop_if(kept_, is_unwanted); }
  void drop_undone() {
    drop_if(undone_, [](const Point& /*point*/) { return true; });
  }
  void drop_rounds_that_need(const Hash& lost) {
    const auto needs_it = [&](const Point& point) { return point.needs(lost); };
    drop_if(kept_, needs_it);
    drop_if(undone_, needs_it);
  }

  // Returns the wanted round, keeps the rounds before it, and sets aside those after it. `present` takes the place of
  // any kept round with the same number. If the round is not available, this changes nothing and returns nothing.
  std::optional<Point> roll_back(const Point& present, int64_t round) {
    std::vector<Point> all = kept_;
    std::erase_if(all, [&](const Point& point) { return point.round == present.round; });
    all.push_back(present);
    all.insert(all.end(), undone_.begin(), undone_.end());
    const auto target = std::ranges::find(all, round, &Point::round);
    if (target == all.end()) return std::nullopt;
    kept_.assign(all.begin(), target);
    undone_.assign(target + 1, all.end());
    return *target;
  }

  // Reports the progress, together with the rounds to which the project can go.
  void report(Progress progress) {
    for (const Point& point : kept_) {
      if (point.round < progress.round) progress.kept_rounds.push_back(point.round);
    }
    for (const Point& point : undone_) progress.undone_rounds.push_back(point.round);
    decision_.progress = std::move(progress);
  }

 private:
  void drop_if(std::vector<Point>& points, const Predicate& is_unwanted) {
    std::vector<Point> dropped;
    std::ranges::copy_if(points, std::back_inserter(dropped), is_unwanted);
    std::erase_if(points, is_unwanted);
    for (const Point& point : dropped) retire_unless_needed(point);
  }

  std::vector<Point>& kept_;
  std::vector<Point>& undone_;
  Decision& decision_;
  std::function<bool(const Hash&)> is_in_use_;
};

}  // namespace lullwork
