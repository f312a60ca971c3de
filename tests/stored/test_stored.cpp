// Everything that an earlier release stored must still open, and its projects must train on to their end.
#include <nlohmann/json.hpp>

#include "tests/stored/facts.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;
namespace fs = std::filesystem;

namespace {

// Keys may have been added since, and a loss differs a little between processors.
std::string first_difference(const Json& then, const Json& now) {
  const Json found = now.flatten();
  const Json wanted = then.flatten();
  for (const auto& [key, value] : wanted.items()) {
    const Json other = found.value(key, Json("(absent)"));
    const bool is_near =
        value.is_number_float() && other.is_number() && std::abs(value.get<double>() - other.get<double>()) < 1e-4;
    if (value != other && !is_near) return formatted("{} was {}, and is {}", key, to_text(value), to_text(other));
  }
  return "";
}

}  // namespace

class TestStored : public QObject {
  Q_OBJECT

  ScratchFolder scratch_;

  Path unpacked() const {
    QFETCH_GLOBAL(const QString, archive);
    Path folder = unused_name(scratch_.path(), "");
    make_folder(folder);
    Running("/usr/bin/env", {"tar", "-xJf", archive.toStdString(), "-C", folder}).finish();
    return folder;
  }

 private slots:
  void initTestCase_data() {  // NOLINT(readability-identifier-naming): Qt Test calls it by this name.
    QTest::addColumn<QString>("archive");
    for (const Path& archive : fs::directory_iterator("tests/stored/releases"))
      QTest::newRow(archive.filename().c_str()) << archive.c_str();
  }

  void all_reads_as_it_did() {
    const Path folder = unpacked();
    const Json then = parse_json_object(read_file(folder / "facts.json"), "facts");
    QVERIFY(then.at("projects").size() >= 11 && !then.at("history").empty());
    QCOMPARE(first_difference(then, facts_of(folder)), "");
  }

  void the_volunteer_goes_on_with_its_project_and_its_credit() {
    const Path folder = unpacked();
    const Json then = parse_json_object(read_file(folder / "facts.json"), "facts");
    const HostedProject host(ProjectFolder(folder / "projects/average"), {.server = {.port = 0}}, log_nowhere);
    const Json end = run_lullwork({"donate", host.invite().link(), "--home", folder / "home", "--device", "cpu",
                                   "--always", "--json"})
                         .json();
    const Json volunteers = run_lullwork({"volunteers", folder / "projects/average", "--json"}).json();
    QCOMPARE(volunteers.size(), 1U);
    QCOMPARE(volunteers[0].at("key"), then.at("identity").at("key"));
    QCOMPARE(end.at("earned_tokens"), volunteers[0].at("earned_tokens"));
    QCOMPARE_GE(end.at("earned_tokens").get<int64_t>(), 6 * TestProject::round_tokens);
  }

  void every_method_goes_on_to_its_end() {
    for (const Path& project : fs::directory_iterator(unpacked() / "projects")) {
      qInfo("%s", project.filename().c_str());
      // A slice of this tiny model has so few weights that its honest deltas are sometimes taken for copies.
      if (project.filename() == "slices") run_lullwork({"set", project, "trust.checks=off", "--json"}).json();
      const Json end = run_lullwork({"rehearse", project, "--volunteers", "1", "--device", "cpu", "--json"}).json();
      QCOMPARE(end.at("state"), "finished");
      // The round that was open may close without the unit that was out.
      QCOMPARE_GE(end.at("tokens").get<double>(), 0.9 * end.at("target_tokens").get<double>());
    }
  }
};

QTEST_GUILESS_MAIN(TestStored)
#include "test_stored.moc"
