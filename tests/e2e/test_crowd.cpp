// These tests train whole projects through the real programs.
#include <nlohmann/json.hpp>

#include "core/protocol/invite.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

Words donate_to(const std::string& link, const Path& home) {
  return {"donate", link, "--home", home, "--device", "cpu", "--threads", "1", "--always", "--json"};
}

int64_t earned_in(const Path& home) {
  int64_t tokens = 0;
  for (const Json& entry : run_lullwork({"history", "--home", home, "--json"}).json()) {
    if (entry["outcome"] == "accepted") tokens += entry["tokens"].get<int64_t>();
  }
  return tokens;
}

}  // namespace

class TestCrowd : public QObject {
  Q_OBJECT

 private slots:
  void from_text_to_a_model_that_writes() {
    const ScratchFolder scratch;
    const Path folder = scratch.path() / "Zoë 测试 @ x";
    const Path unseen = folder / "text" / "unseen.txt";
    make_folder(folder / "text");
    write_file(folder / "text" / "seen.txt", made_up_text(30'000));
    write_file(unseen, made_up_text(3000, 1));
    const Json made = run_lullwork({"init", folder / "p", "--data", folder / "text", "--holdout", unseen, "--tokens",
                                    "61440", "--volunteers", "2", "--json"})
                          .json();
    QVERIFY(made["training_tokens"] == 30'000 && made["held_out_tokens"] == 3000);
    QVERIFY(run_lullwork({"status", folder / "p", "--json"}).json()["state"] == "new");

    const Json status = run_lullwork({"rehearse", folder / "p", "--device", "cpu", "--json"}).json();
    QVERIFY(status["state"] == "finished" && status["tokens"] == 61440 && status["rejected"] == 0);
    QVERIFY(status["bytes_up"] > 0 && status["bytes_down"] > 0 && status["parameters"] == 139'584);
    QCOMPARE_LT(status["loss"].get<double>(), 1.5);
    QCOMPARE(to_text(run_lullwork({"status", folder / "p", "--json"}).json()["curve"]), to_text(status["curve"]));

    run_lullwork({"export", folder / "p", folder / "model", "--format", "hf", "--json"}).json();
    const Json measured =
        run_lullwork({"eval", folder / "model", "--data", unseen, "--device", "cpu", "--json"}).json();
    QVERIFY(measured["tokens"] == 2999);
    QCOMPARE_LT(std::abs(measured["bits_per_byte"].get<double>() - bits_per_byte(status["full"]["loss"], 1)), 1e-5);
    VERIFY_CONTAINS(run_lullwork({"generate", folder / "model", "--prompt", "the cro", "--temperature", "0"}).out,
                    "the crowd ");
  }

  void volunteers_outlast_a_killed_server_and_the_books_agree() {
    const TestProject project(60, {{"volunteers", "2"}});
    const Path folder = project.folder().path();
    auto server = std::make_unique<Running>(Words{"serve", folder, "--listen", "127.0.0.1:0", "--json"});
    const std::string link = Json::parse(server->first_line())["link"];
    VERIFY_CONTAINS(run_lullwork({"serve", folder, "--listen", "127.0.0.1:0"}).err, "Another Lullwork process");
    Running first(donate_to(link, project.scratch() / "first"));
    Running second(donate_to(link, project.scratch() / "second"));

    for (const int64_t round : {3, 10}) {
      QVERIFY(QTest::qWaitFor([&] { return project.status().round >= round; }, 60'000));
      server.reset();
      QCOMPARE(project.status().state, ProjectState::stopped);
      server = std::make_unique<Running>(Words{"serve", folder, "--listen", parse_invite(link).origin.substr(8)});
      QCOMPARE(server->first_line(), link);
    }
    QVERIFY(first.finish().json()["finished"] == true);
    QVERIFY(second.finish().json()["finished"] == true);

    const Json status = run_lullwork({"status", link, "--json"}).json();
    QVERIFY(status["state"] == "finished" && status["tokens"] == 60 * TestProject::round_tokens &&
            status["curve"].size() == 61);
    QCOMPARE(status["credited_tokens"].get<int64_t>(),
             earned_in(project.scratch() / "first") + earned_in(project.scratch() / "second"));
    server->process().terminate();
    QCOMPARE(server->finish().status, 0);
  }
};

QTEST_GUILESS_MAIN(TestCrowd)
#include "test_crowd.moc"
