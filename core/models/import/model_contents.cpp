#include "core/models/import/model_contents.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/mapped_file.h"
#include "core/base/json.h"
#include "core/models/import/model_config.h"

namespace lullwork {
namespace {

constexpr const char* single_file = "model.safetensors";
constexpr const char* index_file = "model.safetensors.index.json";
constexpr size_t max_tensors = 1 << 16;
constexpr size_t max_shards = 4096;

std::string read_text(const ModelFiles& files, const std::string& name) {
  const Path path = files.fetch(name);
  if (size_or_zero(path) > max_model_text_bytes) fail("Its {} is larger than {}.", name, as_size(max_model_text_bytes));
  std::string text = read_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail("Its {} is saved as UTF-16. Save it as UTF-8.", name);
  }
  refuse_lfs_pointer(text, name);
  return text;
}

// Returns the first file name that has one of these endings, or an empty text if none has.
std::string first_ending_in(const ModelFiles& files, std::initializer_list<std::string_view> endings) {
  for (const std::string& name : files.names) {
    // The Trainer class of transformers leaves this file beside any weights.
    if (name == "training_args.bin") continue;
    const std::string lower = lower_case(name);
    if (std::ranges::any_of(endings, [&](std::string_view ending) { return lower.ends_with(ending); })) return name;
  }
  return {};
}

[[noreturn]] void explain_missing_weights(const ModelFiles& files) {
  if (!first_ending_in(files, {".gguf"}).empty()) refuse_gguf();
  if (const std::string other = first_ending_in(files, {".safetensors"}); !other.empty()) {
    fail("It has {}, but neither {} nor {}. Fetch the missing file.", printable(other), single_file, index_file);
  }
  if (const std::string pickle = first_ending_in(files, {".bin", ".pt", ".pth", ".ckpt"}); !pickle.empty()) {
    fail(
        "Its weights are a pickle ({}), which can run code when it is read. If you trust it, convert it to "
        "safetensors: load it with AutoModelForCausalLM.from_pretrained of transformers, and call save_pretrained.",
        printable(pickle));
  }
  fail("It has no weights: neither {} nor {}.", single_file, index_file);
}

bool stays_inside(const std::string& name) {
  const Path path(name);
  return !name.empty() && !path.has_root_path() && printable(name) == name &&
         name.find_first_of("\\:") == std::string::npos && std::find(path.begin(), path.end(), "..") == path.end();
}

std::vector<std::string> shard_names(const ModelFiles& files) {
  const Json index = parse_json_object(read_text(files, index_file), index_file);
  std::set<std::string> shards;
  for (const Json& shard : object_field(index, "weight_map", max_tensors)) {
    shards.insert(as_text(shard, "weight_map", 256));
  }
  if (shards.empty() || shards.size() > max_shards) fail("Its {} must name 1 to {} shards.", index_file, max_shards);
  for (const std::string& shard : shards) {
    if (!stays_inside(shard)) fail("Its {} names \"{}\", which is outside its folder.", index_file, printable(shard));
    if (!files.names.contains(shard)) fail("Its shard {} is missing. Download the model again.", shard);
  }
  return {shards.begin(), shards.end()};
}

}  // namespace

ModelContents read_contents(const ModelFiles& files) {
  if (files.names.contains("adapter_config.json")) {
    fail(
        "It is a PEFT adapter (adapter_config.json), not a whole model. Name its base model, or join the two in a "
        "new folder with lullwork merge --format hf.");
  }
  if (!files.names.contains("config.json")) {
    if (!first_ending_in(files, {".gguf"}).empty()) refuse_gguf();
    fail("It has no config.json, so it is not a Hugging Face model.");
  }
  const ModelShape shape = shape_from_config(read_text(files, "config.json"));
  if (files.names.contains(single_file)) return {shape, {single_file}};
  if (!files.names.contains(index_file)) explain_missing_weights(files);
  return {shape, shard_names(files)};
}

void fetch_tokenizer(const ModelFiles& files) {
  std::vector<std::string> names = {"tokenizer.json",      "tokenizer_config.json", "special_tokens_map.json",
                                    "chat_template.jinja", "chat_template.json",    "generation_config.json",
                                    "config.json"};
  if (!files.names.contains("tokenizer.json")) {
    // They tell which other kind of tokenizer it has.
    names.insert(names.end(), {"vocab.json", "vocab.txt", "tokenizer.model", "spiece.model"});
  }
  std::erase_if(names, [&](const std::string& name) { return !files.names.contains(name); });
  for (const std::string& name : names) refuse_lfs_pointer(MappedFile(files.fetch(name)).bytes(), name);
}

}  // namespace lullwork
