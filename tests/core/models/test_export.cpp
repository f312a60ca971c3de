// Tests what an export holds, and what is refused. The tests in tests/oracles load exports in transformers, PEFT and
// llama.cpp.
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/base/binary.h"
#include "core/base/json.h"
#include "core/base/random.h"
#include "core/models/export/model_card.h"
#include "core/models/export/weight_files.h"
#include "core/models/import/pretrained.h"
#include "core/tensors/files/safetensors.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

ModelShape small_shape(FamilyRef family) {
  ModelShape shape{.vocabulary = 260, .context = 16, .layers = 2, .width = 16, .heads = 4, .feed_forward = 24};
  shape.family = family;
  shape.tied_head = family != llama_family;
  if (family->qkv_layout() == QkvLayout::separate) shape.stated_key_value_heads = 2;
  if (family->qk_norm() == QkNorm::each_head) shape.stated_head_width = 6;
  if (family == llama_family) shape.rope_scaling = RopeScaling{8, 1, 4, 8};
  return shape;
}

TensorSet noise(const Layout& layout, uint64_t seed) {
  Random random(seed);
  TensorSet tensors = zeros(layout);
  for (auto& [name, tensor] : tensors) {
    for (float& value : tensor.values) value = static_cast<float>(random.normal());
  }
  return tensors;
}

TrainedModel whole_model(const ModelShape& shape) {
  return {shape, Tokenizer::of_bytes(), noise(model_layout(shape), 1), {}, {.name = "Tales", .method = "average"}};
}

// Writes the base into the file, with the layers' matrices in 4 bits.
TrainedModel adapted_model(ModelShape shape, const Path& base_file) {
  std::map<std::string, std::string> bytes;
  StoredTensors stored;
  for (const auto& [name, tensor] : noise(model_layout(shape), 1)) {
    const NumberType type = is_hidden_matrix(name, tensor.shape.size()) ? NumberType::nf4 : NumberType::bf16;
    stored[name] = {type, tensor.shape, bytes[name] = encode_values(tensor.values, type)};
  }
  write_file(base_file, encode_stored_tensors(stored));
  shape.adapter = {.rank = 3, .alpha = 6, .quantised_base = true};
  return {shape,
          Tokenizer::of_bytes(),
          noise(trained_layout(shape), 2),
          {base_file},
          {.name = "Tales", .method = "qlora", .base_model = "some/base", .base_revision = "abc123"}};
}

Json json_in(const Path& file) { return parse_json_object(read_file(file), "file"); }

auto entries_in(const Path& folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

constexpr std::array<FamilyRef, 4> dense_families = {llama_family, qwen2_family, qwen3_family, gpt2_family};

}  // namespace

class TestExport : public QObject {
  Q_OBJECT

 private slots:
  void a_folder_reads_back_as_the_same_model() {
    for (const FamilyRef family : dense_families) {
      const ScratchFolder folder;
      const TrainedModel model = whole_model(small_shape(family));
      write_hugging_face(folder.path(), model);
      const PretrainedModel found = find_pretrained(folder.path().string());
      QVERIFY(found.shape.family == family);
      QVERIFY(found.shape.rope_scaling == model.shape.rope_scaling);
      QVERIFY(MappedWeights(found.shape, found.weight_files).decoded() == model.trained);
      QCOMPARE(Tokenizer::from_folder(folder.path()).encode("Zoë"), model.tokenizer.encode("Zoë"));
    }
  }

  void an_adapter_is_merged_into_the_base_that_it_was_trained_on() {
    for (const FamilyRef family : dense_families) {
      const ScratchFolder folder;
      const TrainedModel model = adapted_model(small_shape(family), folder.path() / "base");
      write_hugging_face(folder.path(), model);
      TensorSet expected = read_safetensors(folder.path() / "base");
      for (const Projection& projection : projections(model.shape)) {
        add_low_rank(model.shape, expected.at(projection.module + ".weight"),
                     model.trained.at(projection.module + adapter_a_suffix),
                     model.trained.at(projection.module + adapter_b_suffix), model.shape.adapter.scale());
      }
      QVERIFY(read_safetensors(folder.path() / "model.safetensors") == expected);
    }
  }

  void a_large_model_is_cut_into_files_with_an_index() {
    const ScratchFolder folder;
    const TensorSet tensors = noise({{"a", {6}}, {"b", {2, 2}}, {"c", {1}}, {"d", {50}}, {"e", {1}}}, 1);
    write_weight_files(
        folder.path(), layout_of(tensors), [&](const std::string& name) { return tensors.at(name); }, 40);
    const Json index = json_in(folder.path() / "model.safetensors.index.json");
    QCOMPARE(index["metadata"]["total_size"].get<int>(), 62 * 4);
    QCOMPARE(index["weight_map"]["b"].get<std::string>(), "model-00001-of-00004.safetensors");
    QCOMPARE(entries_in(folder.path()), 5);
    for (const auto& [name, tensor] : tensors) {
      QVERIFY(read_safetensors(folder.path() / index["weight_map"][name].get<std::string>()).at(name) == tensor);
    }
  }

  void a_peft_folder_names_its_base_and_says_that_it_was_quantised() {
    const ScratchFolder folder;
    const TrainedModel model = adapted_model(small_shape(gpt2_family), folder.path() / "base");
    write_peft(folder.path(), model);
    const Json config = json_in(folder.path() / "adapter_config.json");
    QCOMPARE(config["base_model_name_or_path"].get<std::string>(), "some/base");
    QCOMPARE(config["revision"].get<std::string>(), "abc123");
    QCOMPARE(to_text(config["target_modules"]), R"(["c_attn","c_fc","c_proj"])");
    QVERIFY(config["fan_in_fan_out"].get<bool>());
    const TensorSet stored = read_safetensors(folder.path() / "adapter_model.safetensors");
    QCOMPARE(stored.size(), model.trained.size());
    for (const auto& [name, tensor] : model.trained) QVERIFY(stored.at("base_model.model." + name) == tensor);
    const std::string card = read_file(folder.path() / "README.md");
    VERIFY_CONTAINS(card, "base_model: \"some/base\"\nbase_model_relation: adapter\n");
    VERIFY_CONTAINS(card, "on a 4-bit copy of that model");
  }

  void the_card_credits_every_volunteer_and_team() {
    TrainedModel model = whole_model(small_shape(llama_family));
    model.card_info.loss = 1.5;
    model.card_info.volunteers = {{"one", "Red", 5000}, {"two", "Blue", 4000}, {"Zoë 测试", "Blue", 3000}, {"", "", 7}};
    const std::string card = model_card(model, ExportFormat::hugging_face);
    VERIFY_CONTAINS(card,
                    "| one | Red | 5,000 |\n| two | Blue | 4,000 |\n| Zoë 测试 | Blue | 3,000 |\n| (no name) |  | 7 |");
    VERIFY_CONTAINS(card, "| Blue | 2 | 7,000 |\n| Red | 1 | 5,000 |\n");
    VERIFY_CONTAINS(card, "| Held-out loss | 1.5000 nats a token |");
    VERIFY_CONTAINS(card, "from scratch");
  }

  void a_method_that_does_not_fine_tune_gives_the_cards_opening_sentence() {
    TrainedModel model = whole_model(small_shape(llama_family));
    model.card_info.base_model = "some/base_1";
    VERIFY_CONTAINS(model_card(model, ExportFormat::hugging_face), "base_model_relation: finetune");
    model.card_info.origin_sentence = "Volunteers found this merge of {base}.";
    const std::string card = model_card(model, ExportFormat::hugging_face);
    VERIFY_CONTAINS(card, "\nVolunteers found this merge of some/base\\_1.\n");
    QVERIFY(card.find("base_model_relation") == std::string::npos);
  }

  void peoples_text_stays_text_in_the_card() {
    TrainedModel model = whole_model(small_shape(llama_family));
    model.card_info.about = {.description = "One\r\n---\n\n    1. <b>two</b>", .licence = "mine\nbase_model: x"};
    model.card_info.base_model = "a\"\ntags: b/c";
    model.card_info.volunteers = {{"a|b\n[c](www.d)", "`e`\\", 1}};
    const std::string card = model_card(model, ExportFormat::hugging_face);
    QVERIFY(card.starts_with("---\nlicense: other\nlibrary_name: transformers\n"));
    VERIFY_CONTAINS(card, "\nOne\n\\---\n\n1\\. \\<b\\>two\\</b\\>\n");
    VERIFY_CONTAINS(card, R"(| a\|b \[c\](www\.d) | \`e\`\\ | 1 |)");
  }

  void a_licence_gets_the_hubs_name_for_it() {
    QCOMPARE(licence_identifier({.about = {.licence = " Apache 2.0"}, .base_licence = "mit"}), "apache-2.0");
    QCOMPARE(licence_identifier({.base_licence = "mit"}), "mit");
    QCOMPARE(licence_identifier({.about = {.licence = "Ask first"}}), "other");
    QCOMPARE(licence_identifier({}), "");
  }

  void a_gguf_file_ends_with_its_last_tensor_and_carries_the_card() {
    const ScratchFolder folder;
    TrainedModel model = whole_model(small_shape(llama_family));
    model.card_info.volunteers = {{"one", "Red", 5000}};
    write_gguf(folder.path() / "model.gguf", model);
    const std::string bytes = read_file(folder.path() / "model.gguf");
    QVERIFY(bytes.starts_with("GGUF"));
    QCOMPARE(number_at<uint32_t>(bytes, 4), 3U);
    // The one extra tensor holds the divisors of the RoPE scaling.
    QCOMPARE(number_at<uint64_t>(bytes, 8), model.trained.size() + 1);
    QCOMPARE(bytes.size() % 32, 0U);
    QVERIFY(bytes.ends_with(encode_values(model.trained.at("lm_head.weight").values, NumberType::f32)));
    QVERIFY(bytes.find("| one | Red | 5,000 |") != std::string::npos);
    QCOMPARE(entries_in(folder.path()), 1);
  }

  void what_cannot_be_exported_is_refused_by_name_and_leaves_nothing() {
    const ScratchFolder folder;
    const Path file = folder.path() / "model.gguf";
    write_file(file, "earlier");
    ModelShape shape = small_shape(qwen3_family);
    VERIFY_FAILS(write_peft(folder.path(), whole_model(shape)), "no adapter");
    VERIFY_FAILS(write_gguf(folder.path() / "absent" / "model.gguf", whole_model(shape)), "Cannot write");
    TrainedModel damaged = whole_model(shape);
    damaged.trained.erase("model.norm.weight");
    VERIFY_FAILS(write_hugging_face(folder.path(), damaged), "model.norm.weight");
    shape.attention_bias = true;
    VERIFY_FAILS(write_gguf(file, whole_model(shape)), "qwen3 model with attention_bias");
    QCOMPARE(read_file(file), "earlier");
    QCOMPARE(entries_in(folder.path()), 1);
  }

  void a_write_that_fails_midway_leaves_nothing() {
    const ScratchFolder folder;
    const auto make = [](const std::string& name) { return TensorSet{{"a", {{1}, {0}}}}.at(name); };
    QVERIFY_THROWS_EXCEPTION(std::out_of_range, write_weight_files(folder.path(), {{"a", {1}}, {"b", {1}}}, make));
    QCOMPARE(entries_in(folder.path()), 0);
  }

  void gguf_refuses_a_splitting_that_llama_cpp_lacks() {
    const ScratchFolder folder;
    TrainedModel model = whole_model(small_shape(llama_family));
    model.tokenizer.save(folder.path());
    Json tokenizer = json_in(folder.path() / "tokenizer.json");
    tokenizer["model"]["vocab"]["ab"] = 256;
    tokenizer["model"]["merges"] = {"a b"};
    write_file(folder.path() / "tokenizer.json", to_text(tokenizer));
    model.tokenizer = Tokenizer::from_folder(folder.path());
    VERIFY_FAILS(write_gguf(folder.path() / "model.gguf", model), "pre_tokenizer");
  }
};

QTEST_GUILESS_MAIN(TestExport)
#include "test_export.moc"
