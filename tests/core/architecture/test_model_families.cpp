// Tests the catalogue of model families, and the tensors and config keys that follow from each family.
#include <nlohmann/json.hpp>
#include <type_traits>

#include "core/architecture/families/llama_style.h"
#include "core/architecture/model_partition.h"
#include "core/base/text/text.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// A family that leaves out a function, a name or a default must not compile.
static_assert(std::is_abstract_v<ModelFamily>);
static_assert(!std::is_default_constructible_v<RequiredName>);
static_assert(!std::is_default_constructible_v<GgufMapping>);
static_assert(!std::is_default_constructible_v<LlamaStyleDefaults::Required<int64_t>>);

ModelShape one_layer_of(FamilyRef family) {
  ModelShape shape{.vocabulary = 50,
                   .context = 8,
                   .layers = 1,
                   .width = 16,
                   .heads = 4,
                   .feed_forward = 24,
                   .family = family,
                   .stated_positions = 8};
  if (shape.is_mixture()) shape.mixture = {.experts = 2, .chosen = 1, .balance = 0.5};
  return shape;
}

// Lists the first layer's tensors in the order of a token's path, without their prefix and without ".weight".
std::string layer_tensors(FamilyRef family) {
  const ModelShape shape = one_layer_of(family);
  std::vector<std::string> parts;
  for (const std::string& name : names_by_depth(shape)) {
    if (const std::optional<LayerLocation> location = module_names(shape).locate(name))
      parts.push_back(location->part.substr(0, location->part.rfind(".weight")));
  }
  return joined(parts, " ");
}

}  // namespace

class TestModelFamilies : public QObject {
  Q_OBJECT

 private slots:
  void a_family_is_found_by_its_stored_name() {
    for (const FamilyRef family : model_families()) QVERIFY(find_model_family(family->name()) == family);
    for (const char* const name : {"llama", "mixtral", "qwen2", "qwen3", "gpt2"})
      QVERIFY(find_model_family(name).has_value());
    QVERIFY(!find_model_family("mamba").has_value());
    VERIFY_FAILS(register_model_family(llama_family), "already a model family named llama");
  }

  void every_family_names_exactly_the_roles_that_its_features_need() {
    for (const FamilyRef family : model_families()) {
      const ModelShape shape = one_layer_of(family);
      validate(shape);
      QCOMPARE(family->tensor_names().position_embedding.empty(), !shape.has_learned_positions());
      QCOMPARE(family->tensor_names().router.empty(), !shape.is_mixture());
      for (const auto& [name, sizes] : model_layout(shape)) {
        QVERIFY2(!name.starts_with('.') && name.find("..") == std::string::npos, name.c_str());
        QVERIFY2(layout_name(shape, name) == name, name.c_str());
      }
    }
  }

  void every_family_reads_back_the_config_that_it_writes() {
    for (const FamilyRef family : model_families()) {
      const ModelShape shape = one_layer_of(family);
      ModelShape found = family->read_config(family->write_config(shape));
      found.family = family;
      found.context = shape.context;
      QVERIFY2(found == shape, std::string(family->name()).c_str());
    }
  }

  void layers_have_the_tensors_of_transformers_with_attention_first() {
    QCOMPARE(layer_tensors(qwen2_family),
             "self_attn.k_proj.bias self_attn.k_proj self_attn.o_proj self_attn.q_proj.bias self_attn.q_proj "
             "self_attn.v_proj.bias self_attn.v_proj input_layernorm mlp.down_proj mlp.gate_proj mlp.up_proj "
             "post_attention_layernorm");
    QCOMPARE(layer_tensors(qwen3_family),
             "self_attn.k_norm self_attn.k_proj self_attn.o_proj self_attn.q_norm self_attn.q_proj self_attn.v_proj "
             "input_layernorm mlp.down_proj mlp.gate_proj mlp.up_proj post_attention_layernorm");
    QCOMPARE(layer_tensors(gpt2_family),
             "attn.c_attn.bias attn.c_attn attn.c_proj.bias attn.c_proj ln_1.bias ln_1 ln_2.bias ln_2 mlp.c_fc.bias "
             "mlp.c_fc mlp.c_proj.bias mlp.c_proj");
    VERIFY_CONTAINS(layer_tensors(mixtral_family),
                    "block_sparse_moe.experts.1.w3 block_sparse_moe.gate input_layernorm");
    QCOMPARE(model_layout(one_layer_of(gpt2_family)).at("transformer.h.0.attn.c_attn.weight"), (Shape{16, 48}));
  }

  void a_router_and_an_embedding_are_no_hidden_matrices() {
    QVERIFY(is_hidden_matrix("model.layers.0.block_sparse_moe.experts.1.w1.weight", 2));
    QVERIFY(is_hidden_matrix("transformer.h.0.mlp.c_fc.lora_A.weight", 2));
    QVERIFY(!is_hidden_matrix("model.layers.0.block_sparse_moe.gate.weight", 2));
    QVERIFY(!is_hidden_matrix("model.layers.0.input_layernorm.weight", 1));
    QVERIFY(!is_hidden_matrix("model.embed_tokens.weight", 2));
  }

  void only_llama_models_can_become_the_experts_of_a_mixture() {
    QVERIFY(mixture_family_of(llama_family) == FamilyRef(mixtral_family));
    QVERIFY(!mixture_family_of(qwen3_family).has_value());
    ModelShape dense = one_layer_of(llama_family);
    dense.mixture = {.experts = 2, .chosen = 1};
    VERIFY_FAILS(validate(dense), "Only a Mixtral model has a mixture of experts.");
  }
};

QTEST_GUILESS_MAIN(TestModelFamilies)
#include "test_model_families.moc"
