// Tests that a model family needs only one file and one line in the catalogue: the toy family is stored, exported and
// imported under its own names.
#include <nlohmann/json.hpp>

#include "core/architecture/model_partition.h"
#include "core/architecture/model_weights.h"
#include "core/base/binary.h"
#include "core/jobs/job_json.h"
#include "core/models/export/model_export.h"
#include "core/models/import/model_config.h"
#include "core/models/import/pretrained.h"
#include "tests/core/architecture/toy_family.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

TrainedModel toy_model() { return {toy_shape, Tokenizer::of_bytes(), random_weights(toy_shape, 1, 1)}; }

// Lullwork itself reads no GGUF, so the test does. Only texts and counts keep their values.
struct GgufContents {
  std::map<std::string, std::string> metadata;
  TensorSet tensors;
};

std::string read_text(BinaryReader& reader) { return std::string(reader.take(reader.number<uint64_t>())); }

std::string read_value(BinaryReader& reader, uint32_t type) {
  constexpr uint32_t count_type = 4;
  constexpr uint32_t boolean_type = 7;
  constexpr uint32_t text_type = 8;
  constexpr uint32_t array_type = 9;
  if (type == count_type) return std::to_string(reader.number<uint32_t>());
  if (type == text_type) return read_text(reader);
  if (type == array_type) {
    const auto item_type = reader.number<uint32_t>();
    for (auto left = reader.number<uint64_t>(); left > 0; --left) read_value(reader, item_type);
  } else {
    reader.take(type == boolean_type ? 1 : 4);
  }
  return {};
}

GgufContents read_gguf(const std::string& bytes) {
  BinaryReader reader(bytes, "GGUF");
  reader.expect_header("GGUF", 3);
  const auto tensor_count = reader.number<uint64_t>();
  GgufContents contents;
  for (auto left = reader.number<uint64_t>(); left > 0; --left) {
    const std::string key = read_text(reader);
    contents.metadata[key] = read_value(reader, reader.number<uint32_t>());
  }
  std::map<std::string, uint64_t> offsets;
  for (uint64_t i = 0; i < tensor_count; ++i) {
    const std::string name = read_text(reader);
    Shape& shape = contents.tensors[name].shape;
    for (auto rank = reader.number<uint32_t>(); rank > 0; --rank) shape.insert(shape.begin(), reader.number<int64_t>());
    reader.take(sizeof(uint32_t));
    offsets[name] = reader.number<uint64_t>();
  }
  const size_t data_start = (bytes.size() - reader.rest().size() + 31) / 32 * 32;
  for (auto& [name, tensor] : contents.tensors) {
    const std::string_view stored =
        std::string_view(bytes).substr(data_start + offsets.at(name), 4 * element_count(tensor.shape));
    tensor = StoredTensor{NumberType::f32, tensor.shape, stored}.decoded();
  }
  return contents;
}

}  // namespace

class TestNewFamily : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { register_model_family(toy_family); }

  void it_gets_its_own_layout() {
    const Layout layout = model_layout(toy_shape);
    // Each layer has four norms with biases, six matrices and three more biases.
    QCOMPARE(std::ssize(layout), 4 + (2 * 17));
    QCOMPARE(layout.at("unembed.weight"), (Shape{260, 16}));
    QCOMPARE(layout.at("toy.blocks.1.ff.in.weight"), (Shape{24, 16}));
    QCOMPARE(layout.at("toy.blocks.1.self.q_scale.bias"), (Shape{4}));
    QVERIFY(layout.contains("toy.blocks.0.self.v.bias") && !layout.contains("toy.blocks.0.self.out.bias"));
    QVERIFY(is_hidden_matrix("toy.blocks.0.self.q.weight", 2));
    QCOMPARE(names_by_depth(toy_shape).at(1), "toy.blocks.0.self.k.bias");
    QVERIFY(layout_name(toy_shape, "words.weight") == "toy.words.weight");
  }

  void it_survives_the_shapes_json() {
    const Json json = shape_to_json(toy_shape);
    QCOMPARE(json.at("architecture").get<std::string>(), "toy");
    QVERIFY(shape_from_json(json) == toy_shape);
  }

  void a_hugging_face_folder_has_its_own_keys_and_reads_back() {
    const ScratchFolder folder;
    const TrainedModel model = toy_model();
    write_hugging_face(folder.path(), model);
    const Json config = parse_json_object(read_file(folder.path() / "config.json"), "config.json");
    QCOMPARE(config.at("model_type").get<std::string>(), "toy");
    QCOMPARE(to_text(config.at("architectures")), R"(["ToyForCausalLM"])");
    QCOMPARE(config.at("toy_inner").get<int>(), 24);
    QVERIFY(!config.contains("hidden_size") && !config.contains("use_sliding_window"));
    const PretrainedModel found = find_pretrained(folder.path().string());
    QVERIFY(found.shape == toy_shape);
    QVERIFY(MappedWeights(found.shape, found.weight_files).decoded() == model.trained);
    VERIFY_FAILS(shape_from_config(R"({"model_type": "mamba"})"), " and toy.");
  }

  void a_gguf_file_has_its_own_names_and_every_tensor() {
    const ScratchFolder folder;
    const TrainedModel model = toy_model();
    write_gguf(folder.path() / "toy.gguf", model);
    const GgufContents gguf = read_gguf(read_file(folder.path() / "toy.gguf"));
    QCOMPARE(gguf.metadata.at("general.architecture"), "toy_gguf");
    QCOMPARE(gguf.metadata.at("toy_gguf.block_count"), "2");
    QCOMPARE(gguf.metadata.at("toy_gguf.rope.dimension_count"), "4");
    QVERIFY(gguf.metadata.contains("toy_gguf.attention.layer_norm_epsilon"));
    QCOMPARE(gguf.tensors.size(), model.trained.size());
    QVERIFY(gguf.tensors.at("output.weight") == model.trained.at("unembed.weight"));
    QVERIFY(gguf.tensors.at("toy_blk.1.toy_in.weight") == model.trained.at("toy.blocks.1.ff.in.weight"));
    QVERIFY(gguf.tensors.at("toy_blk.0.attn_q.weight") == model.trained.at("toy.blocks.0.self.q.weight"));
  }
};

QTEST_GUILESS_MAIN(TestNewFamily)
#include "test_new_family.moc"
