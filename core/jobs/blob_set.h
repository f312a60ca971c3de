// Collects the hashes of the blobs that a job reads.
#pragma once

#include <set>

#include "core/jobs/model_ref.h"
#include "core/jobs/rows.h"

namespace lullwork {

class BlobSet {
 public:
  // Each argument is anything that add() takes.
  template <class... Sources>
  static BlobSet of(const Sources&... sources) {
    BlobSet blobs;
    (blobs.add(sources), ...);
    return blobs;
  }

  void add(const Hash& hash) { hashes_.insert(hash); }
  void add(const RowRange& range) { add(range.shard); }
  void add(const Blend& blend) { add(blend.parents); }
  void add(const Routing& routing) {
    add(routing.router);
    add(routing.experts);
  }
  void add(const ModelRef& model) {
    add(model.weights);
    add(model.base);
    add(model.blend);
    add(model.routing);
  }
  template <class Source>
  void add(const std::optional<Source>& source) {
    if (source) add(*source);
  }
  template <class Source>
  void add(const std::vector<Source>& sources) {
    for (const Source& source : sources) add(source);
  }

  std::vector<Hash> sorted() const { return {hashes_.begin(), hashes_.end()}; }

 private:
  std::set<Hash> hashes_;
};

}  // namespace lullwork
