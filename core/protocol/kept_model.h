// A KeptModel is a member's copy of a project's model. It is one folder that needs neither the server nor the cache.
#pragma once

#include "core/protocol/messages/model_offer.h"

namespace lullwork {

class KeptModel {
 public:
  // Throws an Error that names the cause if the folder holds no usable model.
  explicit KeptModel(Path folder);

  static bool is_in(const Path& folder);
  static BlobFolder blobs_in(const Path& folder) { return BlobFolder(folder / "blobs"); }
  // Makes the offer's model the folder's, in one step, and deletes the blobs of any earlier one. The offer's needed
  // blobs must be in the folder already.
  static void commit(const Path& folder, const ModelOffer& offer);

  const ModelOffer& offer() const { return offer_; }
  // Returns the blob's file after checking its hash.
  Path verified_file(const BlobRef& blob) const;
  // Returns the first weights if they have been fetched too.
  std::optional<BlobRef> first_weights() const;
  int64_t disk_bytes() const;
  // Writes the files that Tokenizer::from_folder() reads into an existing folder. Their only chat template is the one
  // that Lullwork makes from the frame.
  void write_tokenizer(const Path& folder) const;

 private:
  Path folder_;
  ModelOffer offer_;
};

}  // namespace lullwork
