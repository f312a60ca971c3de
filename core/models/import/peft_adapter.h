// Reads a LoRA adapter from a folder that PEFT or Lullwork wrote. Whatever PEFT would compute differently is refused by
// name.
#pragma once

#include "core/base/files/mapped_file.h"
#include "core/models/merging/weight_source.h"

namespace lullwork {

class PeftAdapter {
 public:
  // A pair adds scale x up x down to its matrix. PEFT calls `down` lora_A, and `up` lora_B.
  struct LoraPair {
    StoredTensor down;
    StoredTensor up;
    double scale = 1;
  };

  static bool exists_in(const Path& folder);
  explicit PeftAdapter(const Path& folder);

  const Path& folder() const { return folder_; }
  std::string name() const { return folder_.filename().string(); }
  // Returns the base model as the adapter's config names it. The name may be empty.
  const std::string& base() const { return base_; }
  // Returns the base's branch, tag or commit on the hub, which may be empty.
  const std::string& base_revision() const { return base_revision_; }
  bool inputs_first() const { return inputs_first_; }
  // The keys are the adapted modules, without PEFT's prefix.
  const std::map<std::string, LoraPair>& pairs() const { return pairs_; }
  // Returns the tensors that the adapter replaces whole.
  const StoredTensors& saved() const { return saved_; }
  bool holds_only_pairs() const { return saved_.empty(); }
  // Returns true if the folder holds the tokenizer and the chat template that the adapter was trained with.
  bool has_tokenizer() const;

 private:
  void read();

  Path folder_;
  std::string base_;
  std::string base_revision_;
  bool inputs_first_ = false;
  std::shared_ptr<const MappedFile> file_;
  std::map<std::string, LoraPair> pairs_;
  StoredTensors saved_;
};

// Returns the model with the adapter added, and refuses an adapter that does not fit. An adapter that changes a tied
// head or its embedding unties the two.
WeightSource with_peft_adapter(const WeightSource& original, const PeftAdapter& adapter);

}  // namespace lullwork
