// Tests which Hugging Face folders are read, which shapes they give, and which folders are refused.
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/base/json.h"
#include "core/base/text/text.h"
#include "core/models/import/model_config.h"
#include "core/models/import/pretrained.h"
#include "core/tensors/files/safetensors.h"
#include "tests/core/hub/mock_hub.h"
#include "tests/support/checks.h"

using namespace lullwork;
namespace fs = std::filesystem;

namespace {

constexpr const char* embedding = "model.embed_tokens.weight";
constexpr const char* lfs_pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";

ModelShape shape_of(const std::string& type, const std::string& more = "") {
  return shape_from_config(formatted(R"({{"model_type": "{}"{}{}}})", type, more.empty() ? "" : ", ", more));
}

struct Folder {
  explicit Folder(const FileSet& files) {
    make_folder(path);
    for (const auto& [name, bytes] : files) write_file(path / name, bytes);
  }
  PretrainedModel read() const {
    PretrainedModel model = find_pretrained(path);
    fetch_weights(model);
    return model;
  }
  TensorSet weights() const {
    const PretrainedModel model = read();
    return MappedWeights(model.shape, model.weight_files).decoded();
  }

  ScratchFolder scratch;
  Path path = scratch.path() / "Zoë 测试 @ x";
};

TensorSet small_weights() { return decode_safetensors(small_llama_files().at("model.safetensors")); }

// Returns the small model's files with these changes. An empty text removes a file.
FileSet with_files(const FileSet& changes, int shards = 1) {
  FileSet files = small_llama_files(shards);
  for (const auto& [name, bytes] : changes) files[name] = bytes;
  std::erase_if(files, [](const auto& file) { return file.second.empty(); });
  return files;
}

FileSet with_weights(const std::function<void(TensorSet&)>& edit) {
  TensorSet weights = small_weights();
  edit(weights);
  return with_files({{"model.safetensors", encode_safetensors(weights)}});
}

}  // namespace

class TestPretrained : public QObject {
  Q_OBJECT

 private slots:
  void absent_keys_take_the_defaults_of_transformers() {
    // These are the published sizes of Llama 2 7B and of GPT-2.
    QCOMPARE(element_count(model_layout(shape_of("llama"))), 6'738'415'616);
    QCOMPARE(element_count(model_layout(shape_of("gpt2", R"("n_inner": null)"))), 124'439'808);
    const ModelShape llama = shape_of("llama", R"("head_dim": 128, "num_key_value_heads": 32)");
    QVERIFY(llama.stated_head_width == 0 && llama.stated_key_value_heads == 0 && llama.stated_positions == 2048);
    QVERIFY(llama.norm_epsilon == 1e-6 && llama.rope_base == 10000 && !llama.tied_head);
    const ModelShape qwen = shape_of("qwen3", R"("hidden_size": 1024, "num_attention_heads": 64)");
    QVERIFY(qwen.stated_head_width == 128 && qwen.stated_key_value_heads == 32 && qwen.context == 32768);
    QCOMPARE(shape_of("qwen2", R"("num_attention_heads": 16, "num_key_value_heads": null)").key_value_heads(), 16);
    const ModelShape far = shape_of("qwen2", R"("max_position_embeddings": 1010000)");
    QVERIFY(far.context == 131072 && far.stated_positions == 1010000);
  }

  void a_bias_counts_only_where_the_family_reads_its_key() {
    const std::string both = R"("attention_bias": true, "mlp_bias": true)";
    QVERIFY(shape_of("llama", both).attention_bias && shape_of("llama", both).feed_forward_bias);
    QVERIFY(shape_of("qwen3", both).attention_bias && !shape_of("qwen3", both).feed_forward_bias);
    QVERIFY(shape_of("qwen2", both) == shape_of("qwen2"));
  }

  void rope_is_the_same_however_it_is_spelt() {
    const std::string numbers =
        R"("factor": 32.0, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 512})";
    for (const char* const start : {R"("rope_theta": 5e5, "rope_scaling": {"rope_type": "llama3", )",
                                    R"("rope_theta": 500000, "rope_scaling": {"type": "llama3", )",
                                    R"("rope_theta": 7, "rope_scaling": null,
                                       "rope_parameters": {"rope_theta": 5e5, "rope_type": "llama3", )"}) {
      const ModelShape shape = shape_of("llama", start + numbers);
      QVERIFY((shape.rope_base == 5e5 && shape.rope_scaling == RopeScaling{32, 1, 4, 512}));
    }
    QVERIFY(shape_of("qwen2", R"("rope_parameters": {"rope_theta": 1e6})") ==
            shape_of("qwen2", R"("rope_theta": 1e6)"));
  }

  void what_would_be_computed_differently_is_refused_by_name() {
    for (const auto& [type, more, words] : std::vector<std::array<std::string, 3>>{
             {"gemma2", "", "is \"gemma2\", which Lullwork cannot train. The nearest that works is gemma3_text"},
             {"phimoe", "", "The nearest that works is phi3"},
             {"falcon", "", "The nearest that works is llama"},
             {"gemma3_text", R"("final_logit_softcapping": 30)", "final_logit_softcapping"},
             {"llama", R"("architectures": ["LlamaForSequenceClassification"])", "LlamaForSequenceClassification"},
             {"llama", R"("auto_map": {"AutoModel": "x.Y"})", "remote code"},
             {"llama", R"("quantization_config": {"quant_method": "gptq"})", "pre-quantised (gptq"},
             {"qwen2", R"("rope_scaling": {"type": "dynamic"})", "\"dynamic\""},
             {"llama", R"("rope_scaling": {"rope_type": "llama3"})", "factor"},
             {"llama", R"("rope_parameters": {"full_attention": {"rope_type": "yarn"}})", "kind of layer"},
             {"llama", R"("rope_parameters": {"partial_rotary_factor": 0.5})", "partial_rotary_factor"},
             {"llama", R"("partial_rotary_factor": 0.5)", "partial_rotary_factor"},
             {"qwen2", R"("use_sliding_window": true)", "sliding window"},
             {"qwen3", R"("layer_types": ["full_attention", "sliding_attention"])", "sliding_attention"},
             {"llama", R"("hidden_act": "gelu")", "\"gelu\""},
             {"gpt2", R"("activation_function": "gelu")", "\"gelu\""},
             {"gpt2", R"("scale_attn_weights": false)", "scale_attn_weights"},
             {"gpt2", R"("scale_attn_by_inverse_layer_idx": true)", "scale_attn_by_inverse_layer_idx"},
             {"llama", R"("num_attention_heads": 0)", "num_attention_heads"},
             {"llama", R"("lullwork_export": 2)", "version 2"}}) {
      VERIFY_FAILS(shape_of(type, more), words);
    }
    QVERIFY(shape_of("qwen2", R"("use_sliding_window": true, "max_window_layers": 32)") == shape_of("qwen2"));
    QVERIFY(shape_of("qwen2", R"("use_sliding_window": false, "sliding_window": 64)") == shape_of("qwen2"));
  }

  void shards_and_a_byte_order_mark_give_the_same_model() {
    const Folder folder(with_files({{"config.json", "\xEF\xBB\xBF" + small_llama_files().at("config.json")}}, 3));
    const PretrainedModel model = folder.read();
    QVERIFY(model.shape == small_llama() && model.weight_files.size() == 3 && !model.hub);
    QVERIFY(model.name == "Zoë 测试 @ x" && model.licence == "mit" && find_tokenizer(folder.path) == model.folder);
    QVERIFY(folder.weights() == small_weights());
  }

  void the_first_gpt2_checkpoints_lack_a_prefix_and_hold_masks() {
    const std::string config =
        R"({"model_type": "gpt2", "vocab_size": 9, "n_positions": 8, "n_embd": 4, "n_layer": 1, "n_head": 2})";
    const TensorSet weights = random_weights(shape_from_config(config), 1, 0);
    TensorSet stored = zeros({{"h.0.attn.bias", {1, 1, 8, 8}}});
    for (const auto& [name, tensor] : weights) stored[name.substr(name.find('.') + 1)] = tensor;
    QVERIFY(Folder({{"config.json", config}, {"model.safetensors", encode_safetensors(stored)}}).weights() == weights);
  }

  void a_tied_head_may_be_stored_and_one_that_differs_is_untied() {
    const auto copy = [](TensorSet& weights) { weights["lm_head.weight"] = weights.at(embedding); };
    QVERIFY(Folder(with_weights(copy)).weights() == small_weights());
    const Folder differing(with_weights([&](TensorSet& weights) {
      copy(weights);
      weights.at("lm_head.weight").values.back() = 7;
    }));
    QVERIFY(!differing.read().shape.tied_head);
    QCOMPARE(differing.weights().at("lm_head.weight").values.back(), 7.0F);
    const Folder head_alone(with_weights([&](TensorSet& weights) {
      copy(weights);
      weights.erase(embedding);
    }));
    QVERIFY(head_alone.weights() == small_weights());
  }

  void four_bits_are_read_only_as_a_quantised_base() {
    FileSet files = small_llama_files();
    StoredTensors tensors = view_safetensors(files.at("model.safetensors"));
    StoredTensor& matrix = tensors.at("model.layers.0.mlp.up_proj.weight");
    const std::string packed = encode_values(matrix.decoded().values, NumberType::nf4);
    matrix = {NumberType::nf4, matrix.shape, packed};
    const Folder folder(with_files({{"model.safetensors", encode_stored_tensors(tensors)}}));
    VERIFY_FAILS(folder.read(), "up_proj.weight is pre-quantised");
    ModelShape shape = small_llama();
    shape.adapter = {.rank = 2, .alpha = 2, .quantised_base = true};
    QVERIFY(layout_of(MappedWeights(shape, {folder.path / "model.safetensors"}).decoded()) == model_layout(shape));
  }

  void other_kinds_of_folder_are_refused_by_name() {
    const std::string weights = small_llama_files().at("model.safetensors");
    const auto index = [](const char* shard) { return to_text({{"weight_map", {{"w", shard}}}}); };
    for (const auto& [files, words] : std::vector<std::pair<FileSet, std::string>>{
             {with_files({{"model.safetensors", ""}, {"pytorch_model.bin", "x"}}), "pickle (pytorch_model.bin)"},
             {{{"model.Q4.GGUF", "x"}}, "GGUF"},
             {{{"adapter_config.json", "{}"}, {"adapter_model.safetensors", "x"}}, "PEFT adapter"},
             {{}, "no config.json"},
             {with_files({{"config.json", "\xFF\xFE{"}}), "UTF-16"},
             {with_files({{"model.safetensors", ""}, {"training_args.bin", "x"}}), "no weights"},
             {with_files({{"model.safetensors", lfs_pointer}}), "git lfs pull"},
             {with_files({{"tokenizer.json", lfs_pointer}}), "git lfs pull"},
             {with_files({{"model.safetensors", weights.substr(0, weights.size() - 9)}}), "9 bytes after the file"},
             {with_files({{"model-1.safetensors", ""}}, 2), "shard model-1.safetensors is missing"},
             {with_files({{"model.safetensors.index.json", ""}}, 2), "neither model.safetensors nor"},
             {with_files({{"model.safetensors.index.json", index("../w.safetensors")}}, 2), "outside its folder"},
             {with_files({{"model.safetensors.index.json", index("/w.safetensors")}}, 2), "outside its folder"},
             {with_files({{"model-1.safetensors", weights}}, 2), "stored twice"},
             {with_weights([](TensorSet& all) { all.erase("model.norm.weight"); }), "lacks the tensor model.norm"},
             {with_weights([](TensorSet& all) { all[embedding] = transposed(all[embedding]); }), "(32, 256)"}}) {
      VERIFY_FAILS(Folder(files).read(), words);
    }
    VERIFY_FAILS(find_pretrained(Folder(small_llama_files()).path / "config.json"), "Name the folder");
    VERIFY_FAILS(find_pretrained("./no/such/folder"), "no such folder");
  }

  void a_folder_of_the_hub_cache_is_read_through_its_links() {
    const Folder blobs(small_llama_files(2));
    const Path repository = blobs.scratch.path() / "models--owl--small";
    const Path snapshot = repository / "snapshots" / std::string(40, 'a');
    for (const Path& folder : {snapshot, repository / "refs", repository / "snapshots" / std::string(40, 'b')}) {
      make_folder(folder);
    }
    for (const Path& file : fs::directory_iterator(blobs.path)) {
      fs::create_symlink(file.lexically_relative(snapshot), snapshot / file.filename());
    }
    VERIFY_FAILS(find_pretrained(repository), "2 commits");
    write_file(repository / "refs/main", std::string(40, 'a'));
    for (const Path& named : {repository / "", snapshot}) {
      const PretrainedModel model = find_pretrained(named);
      QVERIFY(model.name == "owl/small" && MappedWeights(model.shape, model.weight_files).decoded() == small_weights());
    }
  }
};

QTEST_GUILESS_MAIN(TestPretrained)
#include "test_pretrained.moc"
