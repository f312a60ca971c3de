// Tests the engine through the real trainer process. tests/oracles compares its numbers with PyTorch.
#include "core/architecture/model_weights.h"
#include "core/base/process/this_process.h"
#include "core/storage/stored_job.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"
#include "tests/support/text/made_up_text.h"

using namespace lullwork;

namespace {

constexpr ModelShape shape{.vocabulary = 256, .context = 32, .layers = 2, .width = 64, .heads = 4, .feed_forward = 96};

struct Fixture {
  ScratchFolder scratch;
  BlobFolder blobs{scratch.path()};
  TensorSet weights = random_weights(shape, 0.04, 1);
  Trainer trainer{{.threads = 2}};

  Rows rows(bool scored = true) const {
    Shard shard{.row_length = shape.context + 1};
    for (const char byte : made_up_text(80 * shard.row_length))
      shard.tokens.push_back({static_cast<uint8_t>(byte), false, scored});
    return {{blobs.add(encode_shard(shard)).hash, 0, shard.rows()}};
  }
  ModelRef model(const TensorSet& tensors) const {
    return whole_model(shape, blobs.add(encode_safetensors(tensors)).hash);
  }
  TrainJob unit() const {
    return {.model = model(weights), .rows = rows(), .seed = 5, .rate_scales = std::vector<double>(10, 1)};
  }
  StoredOutput run(const Job& job) { return run_on_blobs(trainer, job, blobs, {}); }
  std::string blob(const Job& job, const char* name) { return read_file(blobs.path_of(run(job).blobs.at(name).hash)); }
};

}  // namespace

class TestTrainer : public QObject {
  Q_OBJECT

 private slots:
  void a_unit_run_twice_gives_identical_bytes() {
    Fixture fixture;
    TrainJob unit = fixture.unit();
    const std::string first = fixture.blob(unit, "delta");
    QVERIFY(fixture.blob(unit, "delta") == first);
    Fixture another_process;
    QVERIFY(another_process.blob(another_process.unit(), "delta") == first);
    unit.seed = 6;
    QVERIFY(fixture.blob(unit, "delta") != first);
  }

  void a_unit_goes_on_from_its_checkpoint_and_ignores_any_other() {
    Fixture fixture;
    TrainJob unit = fixture.unit();
    const Path file = fixture.scratch.path() / "checkpoint";
    const auto run = [&](double bytes_per_second) {
      TrainerRequest request{.job = unit, .checkpoint = CheckpointConfig{file, bytes_per_second}};
      for (const Hash& hash : input_blobs(unit)) request.files[hash] = fixture.blobs.path_of(hash);
      int steps = 0;
      const StoredOutput output = run_into(fixture.trainer, request, fixture.blobs, {}, [&](double) { ++steps; });
      return std::tuple(steps, output.blobs.at("delta").hash, output.scores.at("loss"));
    };
    const auto unbroken = run(1000);
    QVERIFY(!std::filesystem::exists(file));
    QVERIFY(run(1e15) == unbroken);
    QVERIFY(run(0) == std::tuple(1, std::get<1>(unbroken), std::get<2>(unbroken)));
    unit.seed = 6;
    QCOMPARE(std::get<0>(run(0)), 10);
    unit.seed = 5;
    const std::string sound = read_file(file);
    std::string rotten = sound;
    rotten[rotten.size() / 2] ^= 1;
    for (const std::string& damaged : {rotten, sound.substr(0, sound.size() - 1)}) {
      write_file(file, damaged);
      QVERIFY(run(0) == unbroken);
    }
    // A checkpoint of version 1 is the same but lacks the checksum.
    write_file(file, sound.substr(0, sound.size() - sizeof(uint64_t)).replace(4, 1, "\1"));
    QCOMPARE(std::get<0>(run(0)), 1);
  }

  void the_check_before_work_passes_on_a_sound_device() {
    QCOMPARE(Trainer({.threads = 1, .check = true}).ready().fault, "");
  }

  void aggregating_a_delta_lowers_the_loss() {
    Fixture fixture;
    const TrainJob unit = fixture.unit();
    const AggregateJob aggregation{
        .weights = unit.model.weights, .deltas = {{fixture.run(unit).blobs.at("delta").hash, 1}}, .rate = 1};
    const ModelRef after = whole_model(shape, fixture.run(aggregation).blobs.at("weights").hash);
    QCOMPARE_LT(fixture.run(EvaluateJob{after, unit.rows}).scores.at("loss"),
                fixture.run(EvaluateJob{unit.model, unit.rows}).scores.at("loss") - 1);
  }

  void deltas_are_averaged_by_their_tokens() {
    Fixture fixture;
    const TrainJob unit = fixture.unit();
    const AggregateJob aggregation{.weights = unit.model.weights,
                                   .deltas = {{fixture.blobs.add(flat_delta(unit, 1)).hash, 300},
                                              {fixture.blobs.add(flat_delta(unit, 5)).hash, 100}},
                                   .rate = 0.5,
                                   .momentum = 0.5};
    // The norm's weight starts at 1. The mean delta is 2, so the outer step subtracts 0.5 * (2 + 0.5 * 2).
    QCOMPARE(decode_safetensors(fixture.blob(aggregation, "weights")).at("model.norm.weight").values.at(0), -0.5F);
  }

  void a_job_trains_only_its_tensors_over_a_frozen_base() {
    Fixture fixture;
    TrainJob unit = fixture.unit();
    unit.trainable = {"lm_head"};
    const std::string whole = fixture.blob(unit, "delta");
    QCOMPARE(CodedDelta(whole).layout(), (Layout{{"lm_head.weight", {256, 64}}}));

    TensorSet base = fixture.weights;
    std::ranges::fill(base.at("lm_head.weight").values, 9);
    unit.model = fixture.model({{"lm_head.weight", fixture.weights.at("lm_head.weight")}});
    unit.model.base = {fixture.model(base).weights};
    QVERIFY(fixture.blob(unit, "delta") == whole);
  }

  void only_the_named_layers_run() {
    Fixture fixture;
    const auto loss = [&](const TensorSet& weights, int64_t end_layer) {
      EvaluateJob job{fixture.model(weights), fixture.rows()};
      job.model.end_layer = end_layer;
      return fixture.run(job).scores.at("loss");
    };
    TensorSet changed = fixture.weights;
    for (float& value : changed.at("model.layers.1.mlp.down_proj.weight").values) value *= 50;
    QCOMPARE(loss(changed, 1), loss(fixture.weights, 1));
    QCOMPARE_NE(loss(changed, 2), loss(fixture.weights, 2));
  }

  void rows_with_nothing_to_score_give_no_nan() {
    Fixture fixture;
    TrainJob unit = fixture.unit();
    unit.rows = fixture.rows(false);
    QCOMPARE(fixture.run(unit).scores.at("loss"), 0.0);
  }

  void generation_is_seeded_and_outlasts_the_context() {
    Fixture fixture;
    GenerateJob job{.model = fixture.model(fixture.weights),
                    .prompt = std::vector<uint32_t>(50, 'a'),
                    .max_tokens = 100,
                    .temperature = 1};
    const std::vector<uint32_t> first = fixture.run(job).ids;
    QCOMPARE(first.size(), 100U);
    QCOMPARE(fixture.run(job).ids, first);
    job.seed = 1;
    QCOMPARE_NE(fixture.run(job).ids, first);
  }

  void a_job_that_does_not_fit_its_blobs_is_explained() {
    Fixture fixture;
    TrainJob unit = fixture.unit();
    unit.rows[0].first = 1;
    VERIFY_FAILS(fixture.run(unit), "has 80 rows");
    unit = fixture.unit();
    unit.model.shape.feed_forward = 64;
    VERIFY_FAILS(fixture.run(unit), "mlp.down_proj.weight has the shape (64, 96) instead of (64, 64)");
  }

  void it_exits_in_mid_job_when_its_parent_vanishes() {
    Running trainer(sibling_program("lullwork-trainer"), {"--threads", "1"});
    VERIFY_CONTAINS(trainer.first_line(), "ready");
    trainer.process().write((encode_request({.job = MeasureJob{shape, 60}}) + "\n").c_str());
    VERIFY_CONTAINS(trainer.first_line(), "progress");
    trainer.process().closeWriteChannel();
    const Finished finished = trainer.finish();
    QCOMPARE(finished.status, 0);
    QVERIFY(finished.out.find("tokens_per_second") == std::string::npos);
  }

  void the_self_test_passes_in_every_precision_and_width_of_vector() {
    using Variables = std::map<std::string, std::string>;
    for (const auto& [precision, vectors] :
         {std::pair("fp32", ""), {"bf16", ""}, {"fp16", ""}, {"fp32", "default"}, {"fp32", "avx2"}}) {
      const Finished finished =
          Running(sibling_program("lullwork-trainer"), {"--self-test", "--device", "cpu", "--precision", precision},
                  *vectors == 0 ? Variables() : Variables{{"ATEN_CPU_CAPABILITY", vectors}})
              .finish();
      VERIFY_CONTAINS(finished.out, "delta coder");
      VERIFY_CONTAINS(finished.out, "tokens a second");
      VERIFY_CONTAINS(finished.out, "The self-test passed.");
      QCOMPARE(finished.status, 0);
    }
  }
};

QTEST_GUILESS_MAIN(TestTrainer)
#include "test_trainer.moc"
