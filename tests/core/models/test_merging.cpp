// Tests the merging of models that fit each other only after some care, since they differ in spare rows, untrained
// tokens, chat templates or revisions.
#include "core/architecture/model_weights.h"
#include "core/models/merging/merging.h"
#include "core/owner/models/merge_models.h"
#include "tests/core/hub/mock_hub.h"
#include "tests/core/models/untrained_rows.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

struct Models {
  TensorSet write(const std::string& name, const ModelShape& shape, const Tokenizer& tokenizer) {
    TensorSet weights = random_weights(shape, 0.1, ++seed);
    make_folder(path(name));
    write_model_folder(path(name), shape, tokenizer, [&](const std::string& tensor) { return weights.at(tensor); });
    return weights;
  }
  std::string path(const std::string& name) const { return (scratch.path() / name).string(); }
  PretrainedModel merge(MergeRequest request) {
    request.target = path(formatted("merged-{}", ++seed));
    merge_models(request);
    return find_pretrained(request.target.string());
  }

  ScratchFolder scratch;
  uint64_t seed = 0;
};

Tensor tensor_of(const PretrainedModel& model, const std::string& name) {
  return MappedWeights(model.shape, model.weight_files).take(name);
}

}  // namespace

class TestMerging : public QObject {
  Q_OBJECT

 private slots:
  void an_adapter_writes_other_untrained_tokens_as_text_and_still_merges_with_its_base() {
    SmallTokenizer small;
    small.add("<idea>", false);
    const Tokenizer original = small.load("chatml");
    const Tokenizer frozen = saved_and_read(adjusted(original, SmallTokenizer::turn_start).tokenizer);
    QCOMPARE(scored_for(frozen, "<idea>"), (Ids{'<', 'i', 'd', 'e', 'a', '>', SmallTokenizer::end}));
    QCOMPARE(scored_for(adjusted(original, SmallTokenizer::turn_start, 1, false).tokenizer, "<idea>").size(), 2);
    Models models;
    models.write("tuned", shape_with(268), frozen);
    models.write("base", shape_with(268), original);
    const PretrainedModel merged = models.merge({.models = {models.path("tuned"), models.path("base")}});
    QCOMPARE(Tokenizer::from_folder(merged.folder).content_hash(), frozen.content_hash());
  }

  void models_with_different_numbers_of_spare_rows_merge_the_rows_that_they_share() {
    const Tokenizer tokenizer = SmallTokenizer().load();
    Models models;
    const TensorSet wide = models.write("wide", shape_with(288, false), tokenizer);
    const TensorSet narrow = models.write("narrow", shape_with(264), tokenizer);
    const TensorSet base = models.write("base", shape_with(272), tokenizer);
    const PretrainedModel merged = models.merge({.models = {models.path("wide"), models.path("narrow")},
                                                 .base = models.path("base"),
                                                 .method = MergeMethod::task_arithmetic});
    QVERIFY(merged.shape.vocabulary == 264 && !merged.shape.tied_head);
    for (const char* const name : {embedding, "lm_head.weight"}) {
      const std::vector<float> found = tensor_of(merged, name).values;
      for (size_t i = 0; i < found.size(); ++i) {
        const float expected = wide.at(name).values[i] + narrow.at(embedding).values[i] - base.at(embedding).values[i];
        QCOMPARE_LT(std::abs(found[i] - expected), 1e-6F);
      }
    }
  }

  void a_token_that_one_model_added_is_kept_if_all_have_a_row_for_it() {
    SmallTokenizer small;
    Models models;
    models.write("exact", shape_with(262), small.load());
    models.write("roomy", shape_with(264), small.load());
    small.add("<pad>");
    models.write("padded", shape_with(288), small.load());
    const PretrainedModel merged = models.merge({.models = {models.path("roomy"), models.path("padded")}});
    QCOMPARE(Tokenizer::from_folder(merged.folder).size(), 263);
    const MergeRequest too_few_rows{.models = {models.path("exact"), models.path("padded")}};
    VERIFY_FAILS(models.merge(too_few_rows), "padded has 263 tokens, and exact has embeddings for only 262");
  }

  void a_chat_model_keeps_its_template_when_it_is_merged_with_one_that_has_none() {
    const Tokenizer chat = SmallTokenizer().load("chatml");
    Models models;
    models.write("text", shape_with(264), chat);
    write_file(Path(models.path("text")) / "tokenizer_config.json", "\xEF\xBB\xBF{}");
    models.write("chat", shape_with(264), chat);
    const PretrainedModel merged = models.merge({.models = {models.path("text"), models.path("chat")}});
    QCOMPARE(Tokenizer::from_folder(merged.folder).chat_template_source(), chat.chat_template_source());
  }

  void an_adapter_goes_on_the_revision_of_the_base_that_it_names() {
    const MockHub hub;
    Models models;
    ModelShape shape = small_llama();
    shape.adapter = {.rank = 2, .alpha = 2};
    const TensorSet pairs = fresh_adapter(shape, 1);
    for (const char* const revision : {"v1", "v2"}) {
      make_folder(models.path(revision));
      const AdapterFolder about{
          .layout = layout_of(pairs), .adapter = shape.adapter, .base = MockHub::model, .base_revision = revision};
      write_adapter_folder(models.path(revision), about, [&](const std::string& name) { return pairs.at(name); });
    }
    merge_models({.target = models.path("halved"),
                  .models = {models.path("v1")},
                  .method = MergeMethod::task_arithmetic,
                  .scale = 0.5});
    // The mock hub has only its main branch, which must not stand in for another.
    const MergeRequest whole{.models = {models.path("halved")}, .format = ExportFormat::hugging_face};
    VERIFY_FAILS(models.merge(whole), "owl/small@v1");
    const MergeRequest mixed{.models = {models.path("v1"), models.path("v2")}};
    VERIFY_FAILS(models.merge(mixed), "different revisions");
  }
};

QTEST_GUILESS_MAIN(TestMerging)
#include "test_merging.moc"
