// ModelOffers tells a project's members which files make up its model: the latest while it trains, and the best at its
// end.
#pragma once

#include <deque>
#include <mutex>

#include "core/owner/project/project_folder.h"

namespace lullwork {

// Any thread may use this class.
class ModelOffers {
 public:
  explicit ModelOffers(const ProjectFolder& project)
      : project_(project), blobs_(ProjectFolder::blobs_in(project.path())) {}

  // Returns nothing if the project trains no model.
  std::optional<ModelOffer> current();
  // Returns nothing unless a recent offer has listed the blob, and the project still has it.
  std::optional<Path> file_of(const Hash& hash) const;

 private:
  ModelOffer unchanging_part() const;
  void add_weights(ModelOffer& offer, const RoundChoice& round) const;
  BlobRef stored(const Hash& hash) const { return {hash, size_or_zero(blobs_.path_of(hash))}; }
  Path tokenizer_file() const { return ProjectFolder::tokenizer_in(project_.path()) / "tokenizer.json"; }

  const ProjectFolder project_;
  const BlobFolder blobs_;
  // This mutex is held while an offer is made, and guards the sequence.
  std::mutex making_;
  int64_t sequence_ = -1;
  // Only the holder of `making_` changes the offers, which are kept newest first.
  mutable std::mutex mutex_;
  std::deque<ModelOffer> offers_;
};

}  // namespace lullwork
