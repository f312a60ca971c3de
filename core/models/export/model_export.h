// Writes a trained model in the formats that other programs load.
#pragma once

#include "core/architecture/model_layout.h"
#include "core/base/files/files.h"
#include "core/models/evaluation_result.h"
#include "core/models/export/export_format.h"
#include "core/protocol/messages/project_messages.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

struct Credit {
  std::string name;
  std::string team;
  int64_t tokens = 0;
};

// Holds the facts that the model card states.
struct ModelCardInfo {
  std::string name;
  About about;
  std::string method;
  // A method that does not fine-tune its base gives the card's opening sentence here, with "{base}" where the base's
  // name goes. The card then does not list the model as a fine-tune.
  std::string origin_sentence;
  // This is the hub's name of the model that training began with, or else its folder's name. It is empty for a model
  // that was trained from scratch.
  std::string base_model;
  std::string base_revision;
  std::string base_licence;
  // These are the hf:// addresses of the data sets that were read from the hub.
  std::vector<std::string> data_sets;
  int64_t round = 0;
  int64_t tokens = 0;
  std::optional<double> first_loss;
  std::optional<double> loss;
  // A model that learns from rewards is measured by the share of held-out prompts that it answers correctly.
  std::optional<double> first_accuracy;
  std::optional<double> accuracy;
  // These are the results of `lullwork eval` for this round.
  std::vector<EvaluationResult> evaluations;
  // True if the loss is that of DPO, and not nats a token.
  bool is_preference_loss = false;
  // The volunteers are sorted by their tokens, the most first.
  std::vector<Credit> volunteers;
};

struct TrainedModel {
  ModelShape shape;
  Tokenizer tokenizer;
  // These tensors have the layout of trained_layout().
  TensorSet trained;
  // With an adapter, these safetensors files hold the frozen weights that the adapter was trained on.
  std::vector<Path> base;
  ModelCardInfo card_info;
  // The export stores the weights in this type.
  WeightType weight_type = WeightType::f32;
};

// Says whether large weights are cut into several safetensors files.
enum class WeightSharding : uint8_t { by_size, single_file };

// Writes the tokenizer, and the generation_config.json that tells transformers which tokens end an answer, and
// how the base model samples.
void write_tokenizer_files(const Path& folder, const Tokenizer& tokenizer);

// Writes a folder for transformers from any weights, without a model card.
void write_model_folder(const Path& folder, const ModelShape& shape, const Tokenizer& tokenizer,
                        const TensorMaker& make, WeightSharding sharding = WeightSharding::by_size,
                        WeightType type = WeightType::f32);

struct AdapterFolder {
  // The names in this layout lack PEFT's prefix.
  Layout layout;
  Adapter adapter;
  bool inputs_first = false;
  // True if the config lists each adapted module by its full name. Otherwise it says that every layer has all of them.
  bool names_each_module = false;
  std::string base;
  std::string base_revision;
  WeightType weight_type = WeightType::f32;
};
AdapterFolder adapter_folder_of(const TrainedModel& model);
// Writes a folder for PEFT, without a model card or a tokenizer.
void write_adapter_folder(const Path& folder, const AdapterFolder& about, const TensorMaker& make);

// The target's folder must exist already. These two merge an adapter into its base.
void write_hugging_face(const Path& folder, const TrainedModel& model,
                        WeightSharding sharding = WeightSharding::by_size);
void write_gguf(const Path& file, const TrainedModel& model);
// These two refuse a model that has no adapter.
void require_adapter(const ModelShape& shape);
void write_peft(const Path& folder, const TrainedModel& model);

}  // namespace lullwork
