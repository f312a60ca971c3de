#include "core/models/import/model_files.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/base/error.h"
#include "core/base/files/mapped_file.h"
#include "core/base/json.h"
#include "core/models/import/model_config.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

constexpr const char* single_file = "model.safetensors";
constexpr const char* index_file = "model.safetensors.index.json";
constexpr int64_t max_text_bytes = 16 << 20;
constexpr size_t max_tensors = 1 << 16;
constexpr size_t max_shards = 4096;
constexpr size_t max_licence_bytes = 200;

std::string read_text(const ModelFiles& files, const std::string& name) {
  const Path path = files.fetch(name);
  if (size_or_zero(path) > max_text_bytes) fail("Its {} is larger than {}.", name, as_size(max_text_bytes));
  std::string text = read_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail("Its {} is saved as UTF-16. Save it as UTF-8.", name);
  }
  refuse_lfs_pointer(text, name);
  return text;
}

// Empty if there is none.
std::string first_ending_in(const ModelFiles& files, std::initializer_list<std::string_view> endings) {
  for (const std::string& name : files.names) {
    // The trainer of transformers leaves this beside any weights.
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

// Of a top-level key in a card's YAML, or the first item of its list.
std::string front_matter_value(const std::string& card, const std::string& key) {
  std::istringstream lines(card);
  std::string line;
  if (!std::getline(lines, line) || trimmed(line) != "---") return {};
  while (std::getline(lines, line) && trimmed(line) != "---") {
    if (!line.starts_with(key + ":")) continue;
    std::string value(trimmed(line.substr(key.size() + 1)));
    if (value.empty() && std::getline(lines, line) && trimmed(line).starts_with("- ")) value = trimmed(line).substr(2);
    return printable(trimmed(value.substr(0, value.find(" #")), " \"'[]"));
  }
  return {};
}

}  // namespace

ModelFiles files_in(const Path& folder) {
  ModelFiles files{.fetch = [folder](const std::string& name) { return folder / name; }};
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    // A folder that was named by mistake may hold a whole disk.
    if (entry.depth() > 0) entry.disable_recursion_pending();
    std::error_code broken_link;
    if (entry->is_regular_file(broken_link))
      files.names.insert(entry->path().lexically_relative(folder).generic_string());
  }
  if (error) fail("Cannot read {}: {}.", folder.string(), error.message());
  return files;
}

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

std::string licence_of(const ModelFiles& files) {
  if (!files.names.contains("README.md")) return {};
  const Path path = files.fetch("README.md");
  std::string card = size_or_zero(path) <= max_text_bytes ? read_file(path) : "";
  if (card.starts_with("\xEF\xBB\xBF")) card.erase(0, 3);
  const std::string own_name = front_matter_value(card, "license_name");
  std::string licence = front_matter_value(card, "license");
  if (licence == "other" && !own_name.empty()) licence = own_name;
  return licence.size() <= max_licence_bytes ? licence : "";
}

void refuse_lfs_pointer(std::string_view start, std::string_view name) {
  if (!start.starts_with("version https://git-lfs")) return;
  fail("{} is only a Git LFS pointer to the real file. Run `git lfs pull` in its folder.", name);
}

void refuse_gguf() {
  fail("It is in the GGUF format, which Lullwork writes but does not read. Use the model that it was made from.");
}

}  // namespace lullwork
