// Tests CMA-ES, and the generations of `evolve` as pure decisions.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/jobs/job_json.h"
#include "core/methods/evolve/genome.h"
#include "tests/core/methods/method_run.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr int64_t population = 8;
constexpr int64_t unit_tokens = 256;

MethodConfig config_for(int64_t generations) {
  return {.model = {256, 64, 2, 64, 4, 192},
          .tokens = generations * population * unit_tokens,
          .first_weights = hash_of(1),
          .training = {{hash_of(2), 0, 100}},
          .held_out = {{hash_of(3), 0, 500}},
          .parentage = {{"seed", hash_of(4)}, {{"left", hash_of(5)}, {"right", hash_of(6)}}, 2}};
}

AnyMethodSpec evolve_with(const std::string& algorithm) {
  return method_with("evolve", {{"evolve.parents", "2"},
                                {"evolve.search", algorithm},
                                {"evolve.population", std::to_string(population)},
                                {"evolve.rows", "4"}});
}

// The distance is least where the first parent has a weight of 1, and the second a weight of 0.
double distance_of(const Blend& blend) {
  double sum = 1;
  for (const std::vector<MergeParameters>& group : blend.groups)
    sum += std::pow(group[0].weight - 1, 2) + std::pow(group[1].weight, 2);
  return sum;
}

struct Search : MethodRun {
  explicit Search(const MethodConfig& config, const std::string& algorithm = "cma")
      : MethodRun(evolve_with(algorithm)->make(config), [this](const EvaluateJob& job) { return loss(job.model); }) {
    run_jobs();
  }

  double loss(const ModelRef& model) const {
    if (makers.contains(model.weights)) return loss(std::get<MergeJob>(makers.at(model.weights)).model);
    return model.blend ? distance_of(*model.blend) : parents_loss;
  }
  const EvaluateJob& job(int64_t unit) const { return std::get<EvaluateJob>(offers.at(unit).job); }
  void deliver(int64_t unit, double score) { tell(ResultArrived{unit, {}, {{"loss", score}}}); }
  bool score_one() {
    const int64_t unit = lease("ann");
    if (unit != 0) deliver(unit, loss(job(unit).model));
    return unit != 0;
  }
  void run_to_the_end() {
    do {
      run_jobs();
    } while (score_one());
  }

  double parents_loss = 5;
};

}  // namespace

class TestEvolve : public QObject {
  Q_OBJECT

 private slots:
  void cma_solves_a_narrow_valley_that_lies_askew() {
    // The valley's axes differ a thousandfold, so a search that did not learn the covariance would stall.
    const auto height = [](const Genes& genes) {
      double sum = 0;
      double partial = 0;
      for (size_t i = 0; i < genes.size(); ++i) {
        partial += genes[i] - 2;
        sum += std::pow(1e6, static_cast<double>(i) / 7) * partial * partial;
      }
      return sum;
    };
    Cma cma = fresh_cma(8);
    for (uint64_t generation = 0; generation < 700; ++generation) {
      std::vector<Genes> candidates = draw_candidates(cma, default_population(8), generation);
      std::ranges::sort(candidates, {}, height);
      learn_from(cma, candidates);
    }
    QCOMPARE_LT(height(cma.mean), 1e-8);
  }

  void the_search_beats_random_draws_and_its_winner_is_confirmed() {
    Search search(config_for(40));
    Search at_random(config_for(40), "random");
    search.run_to_the_end();
    at_random.run_to_the_end();
    QVERIFY(search.progress.finished);
    QCOMPARE(std::ssize(search.offers), 40 * population);
    QCOMPARE(search.curve.size(), 41U);
    const ProjectStatus status = search.status();
    QCOMPARE(status.contenders.size(), 5U);
    QCOMPARE_LT(status.contenders[0].loss, 1.01);
    QCOMPARE_GT(at_random.status().contenders.at(0).loss, 1.03);
    QCOMPARE(status.contenders[1].loss, 2.0);
    QCOMPARE(status.confirmed(), true);
    for (const auto& [unit, offer] : search.offers) QCOMPARE(search.job(unit).rows, Rows({{hash_of(2), 0, 4}}));
  }

  void a_winner_that_a_parent_beats_is_not_confirmed() {
    Search search(config_for(2));
    search.parents_loss = 0.5;
    search.run_to_the_end();
    QCOMPARE(search.status().confirmed(), false);
  }

  void a_false_record_is_found_out_and_wins_nothing() {
    Search search(config_for(1));
    std::vector<int64_t> units(population);
    for (int64_t& unit : units) unit = search.lease("ann");
    const auto truth = [&](int64_t unit) { return search.loss(search.job(unit).model); };
    const int64_t liar = std::ranges::max(units, {}, truth);
    for (const int64_t unit : units) search.deliver(unit, unit == liar ? 0.1 : truth(unit));
    search.run_jobs();
    QCOMPARE(search.suspects.size(), 1U);
    VERIFY_CONTAINS(search.suspects.at(liar), "claims a loss of 0.1000");
    QCOMPARE(search.status().contenders.at(0).loss, truth(std::ranges::min(units, {}, truth)));
  }

  void a_candidate_that_is_lost_or_overdue_goes_to_another_and_one_that_never_returns_ranks_last() {
    Search search(config_for(1));
    const int64_t held = search.lease("slow");
    while (search.score_one()) continue;
    search.now = 1000;
    QCOMPARE(search.ask("quick").withdrawn, std::vector{held});
    for (int64_t unit = search.last_unit; unit != 0; unit = search.lease("quick")) {
      QVERIFY(search.job(unit) == search.job(held) && unit < 100);
      search.tell(UnitLost{unit});
    }
    search.run_jobs();
    QVERIFY(search.progress.finished);
  }

  void it_can_be_extended_at_any_moment() {
    for (int jobs_before = 0; jobs_before < 12; ++jobs_before) {
      Search search(config_for(1));
      while (search.score_one()) continue;
      for (int done = 0; done < jobs_before && !search.jobs.empty(); ++done) search.run_one_job();
      search.tell(Extended{1});
      QVERIFY(!search.progress.finished);
      search.run_to_the_end();
      QVERIFY(search.progress.finished && search.progress.round == 2);
      QCOMPARE(search.status().contenders.at(0).loss, search.full.loss);
    }
  }

  void any_genes_give_a_blend_that_a_volunteer_accepts() {
    MethodConfig config = config_for(1);
    const EvolveOptions options{.parents = 2, .stack = 4};
    config.model.layers = options.stack;
    Cma cma = fresh_cma(gene_count(options));
    QCOMPARE(blend_of(config.parentage, options, 0, cma.mean).stack, std::vector<StackedLayer>({{0}, {0}, {1}, {1}}));
    std::set<std::pair<int64_t, int64_t>> firsts;
    for (const double step : {3.0, 1e12}) {
      cma.step = step;
      for (const Genes& genes : draw_candidates(cma, 100, 0)) {
        ModelRef model = whole_model(config.model, hash_of(4));
        const StackedLayer first = model.blend.emplace(blend_of(config.parentage, options, 0, genes)).stack.at(0);
        QVERIFY(model_from_json(model_to_json(model)) == model);
        firsts.emplace(first.layer, first.parent);
      }
    }
    // The first layer may be either layer of either parent, or of their merge.
    QCOMPARE(firsts.size(), 6U);
  }
};

QTEST_GUILESS_MAIN(TestEvolve)
#include "test_evolve.moc"
