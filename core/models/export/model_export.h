// Writes a trained model in the formats that other programs load.
#pragma once

#include "core/base/files/files.h"
#include "core/architecture/model_layout.h"
#include "core/models/export/export_format.h"
#include "core/protocol/messages/project_messages.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

struct Credit {
  std::string name;
  std::string team;
  int64_t tokens = 0;
};

// What the model card tells.
struct ModelStory {
  std::string name;
  About about;
  std::string method;
  // The hub's name of the model that it began as, or else a folder's. Empty from scratch.
  std::string base_model;
  std::string base_revision;
  std::string base_licence;
  int64_t round = 0;
  int64_t tokens = 0;
  std::optional<double> first_loss;
  std::optional<double> loss;
  // Most tokens first.
  std::vector<Credit> volunteers;
};

struct TrainedModel {
  ModelShape shape;
  Tokenizer tokenizer;
  // With the layout of trained_layout().
  TensorSet trained;
  // Under an adapter: the safetensors files of the frozen weights, as they were trained on.
  std::vector<Path> base;
  ModelStory story;
};

enum class Files : uint8_t { of_usual_size, one };

// The tokenizer, and the generation_config.json that tells transformers which of its tokens end an answer.
void write_tokenizer_files(const Path& folder, const Tokenizer& tokenizer);

// For any weights. It writes no card.
void write_model_folder(const Path& folder, const ModelShape& shape, const Tokenizer& tokenizer,
                        const TensorMaker& make, Files files = Files::of_usual_size);

struct AdapterFolder {
  // Without PEFT's prefix.
  Layout layout;
  Adapter adapter;
  bool inputs_first = false;
  // Otherwise it says that every layer has all of them.
  bool names_each_module = false;
  std::string base;
  std::string base_revision;
};
AdapterFolder adapter_folder_of(const TrainedModel& model);
// Likewise, and no tokenizer.
void write_adapter_folder(const Path& folder, const AdapterFolder& about, const TensorMaker& make);

// Each writes into a folder that exists. The first two merge an adapter into its base.
void write_hugging_face(const Path& folder, const TrainedModel& model, Files files = Files::of_usual_size);
void write_gguf(const Path& file, const TrainedModel& model);
// Both refuse a model that has no adapter.
void require_adapter(const ModelShape& shape);
void write_peft(const Path& folder, const TrainedModel& model);

}  // namespace lullwork
