// These tests run `lullwork sweep` as an owner does.
#include <QXmlStreamReader>

#include <nlohmann/json.hpp>

#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

struct Owner {
  Owner() { write_file(text, made_up_text(20'000)); }

  Finished run(Words words) const {
    words.insert(words.end(), {"--data", text, "--tokens", "12288", "--set", "model.layers=1", "--set",
                               "model.context=16", "--set", "model.width=16", "--set", "recipe.rows_per_step=16",
                               "--set", "recipe.min_rows=4", "--set", "recipe.warmup_steps=4"});
    return run_lullwork(words);
  }
  Finished sweep(Words words) const {
    words.insert(words.begin(), {"sweep", out, "--device", "cpu"});
    return run(words);
  }

  ScratchFolder scratch;
  Path text = scratch.path() / "text.txt";
  Path out = scratch.path() / "Zoë 测试";
};

int count_elements(const std::string& svg, const char* name) {
  QXmlStreamReader reader(QByteArray::fromStdString(svg));
  int count = 0;
  while (!reader.atEnd()) count += reader.readNext() == QXmlStreamReader::StartElement && reader.name() == name ? 1 : 0;
  return reader.hasError() ? -1 : count;
}

}  // namespace

class TestSweep : public QObject {
  Q_OBJECT

 private slots:
  void it_writes_a_table_and_a_plot_of_every_cell() {
    const Owner owner;
    const Json sweep = owner.sweep({"--volunteers", "8,2", "--steps", "6", "12", "--json"}).json();
    const Json& cells = sweep.at("cells");
    QCOMPARE(cells.size(), 4U);
    QCOMPARE_LT(sweep.at("baseline_loss").get<double>(), 4.5);
    for (const Json& cell : cells) QCOMPARE_LT(cell.at("loss").get<double>(), 4.5);
    QCOMPARE(cells[0].at("rounds"), 8);
    QCOMPARE(cells[0].at("traffic_bytes"), 2 * cells[1].at("traffic_bytes").get<int64_t>());
    // A round of 16 rows has room for four units of 4.
    QCOMPARE(cells[2].at("volunteers_at_work"), 4);
    const std::string table = read_file(owner.out / "sweep.csv");
    QCOMPARE(std::ranges::count(table, '\n'), 5);
    VERIFY_CONTAINS(table, formatted("\n2,12,16,4,2,{:.6f},", cells[1].at("loss").get<double>()));
    const std::string plot = read_file(owner.out / "sweep.svg");
    QCOMPARE(count_elements(plot, "circle"), 4);
    QCOMPARE(count_elements(plot, "polyline"), 2);
    QCOMPARE(std::distance(std::filesystem::directory_iterator(owner.out), {}), 2);
  }

  void a_cell_foretells_what_a_real_project_reaches() {
    const Owner owner;
    const Json sweep = owner.sweep({"--volunteers", "1", "--steps", "6", "--json"}).json();
    const Path project = owner.scratch.path() / "project";
    QCOMPARE(owner.run({"init", project, "--volunteers", "1", "--set", "recipe.steps=6"}).status, 0);
    const Json real = run_lullwork({"rehearse", project, "--device", "cpu", "--json"}).json();
    QCOMPARE_LT(std::abs(sweep.at("cells")[0].at("loss").get<double>() - real.at("full").at("loss").get<double>()),
                0.02);
  }

  void a_cell_that_diverges_is_named_and_stops_nothing() {
    const Owner owner;
    const Finished finished = owner.sweep(
        {"--volunteers", "2", "--steps", "48", "--set", "recipe.adam_rate=10", "--set", "recipe.adam_decay=10"});
    QCOMPARE(finished.status, 0);
    VERIFY_CONTAINS(finished.out, "16  diverged");
    QCOMPARE(count_elements(read_file(owner.out / "sweep.svg"), "circle"), 0);
  }

  void wrong_usage_is_refused_and_leaves_nothing() {
    const Owner owner;
    const std::vector<std::pair<Words, const char*>> cases = {
        {{"--volunteers", "4,many"}, "not \"many\""},
        {{"--steps", "0"}, "from 1 to 1000"},
        {{"--steps", "1,2,3,4,5,6,7,8,9"}, "from 1 to 8 numbers"},
        {{"--steps", "49"}, "need at least 12,544 tokens"},
        {{"--set", "recipe.steps=5"}, "with --volunteers and --steps"},
        {{"--set", "recipe.outer_rat=1"}, "recipe.outer_rate"}};
    for (const auto& [words, reason] : cases) {
      const Finished finished = owner.sweep(words);
      QCOMPARE(finished.status, 2);
      VERIFY_CONTAINS(finished.err, reason);
      QCOMPARE(std::distance(std::filesystem::directory_iterator(owner.scratch.path()), {}), 1);
    }
    make_folder(owner.out / "mine");
    QCOMPARE(owner.sweep({}).status, 1);
    QVERIFY(std::filesystem::exists(owner.out / "mine"));
  }
};

QTEST_GUILESS_MAIN(TestSweep)
#include "test_sweep.moc"
