// A LoRA adapter in a folder that PEFT or Lullwork wrote. Whatever PEFT would compute differently is refused by name.
#pragma once

#include "core/models/merging/weight_source.h"

namespace lullwork {

class PeftAdapter {
 public:
  // It adds scale x up x down to its matrix.
  struct Pair {
    StoredTensor down;
    StoredTensor up;
    double scale = 1;
  };

  static bool lies_in(const Path& folder);
  explicit PeftAdapter(const Path& folder);

  const Path& folder() const { return folder_; }
  std::string name() const { return folder_.filename().string(); }
  // As its config names it. May be empty.
  const std::string& base() const { return base_; }
  // The base's branch, tag or commit on the hub. May be empty.
  const std::string& base_revision() const { return base_revision_; }
  bool inputs_first() const { return inputs_first_; }
  // By module, without PEFT's prefix.
  const std::map<std::string, Pair>& pairs() const { return pairs_; }
  // Tensors that it replaces whole.
  const StoredTensors& saved() const { return saved_; }
  bool holds_only_pairs() const { return saved_.empty(); }
  // Whether the tokenizer and the chat template that it was trained with lie in its folder.
  bool has_tokenizer() const;

 private:
  void read();

  Path folder_;
  std::string base_;
  std::string base_revision_;
  bool inputs_first_ = false;
  std::shared_ptr<const MappedFile> file_;
  std::map<std::string, Pair> pairs_;
  StoredTensors saved_;
};

// Refuses an adapter that does not fit the base. One that changes a tied head or its embedding unties the two.
WeightSource adapted(const WeightSource& original, const PeftAdapter& adapter);

}  // namespace lullwork
