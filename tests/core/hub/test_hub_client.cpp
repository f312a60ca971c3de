// Tests the hub's client against a hub on loopback: names, rate limits, a full disk and proxies.
#include "core/base/clock.h"
#include "core/hub/hub_client.h"
#include "core/hub/hub_rate_limit.h"
#include "tests/core/hub/mock_hub.h"
#include "tests/support/checks.h"
#include "tests/support/network/small_proxy.h"

using namespace lullwork;

class TestHubClient : public QObject {
  Q_OBJECT

 private slots:
  void names_are_read_as_people_paste_them() {
    for (const auto& [text, revision] : std::map<std::string, std::string>{
             {"owl/small", "main"},
             {" owl/small@v1.0\n", "v1.0"},
             {"owl/small@refs/pr/1", "refs/pr/1"},
             {"https://huggingface.co/owl/small?library=transformers", "main"},
             {"hf.co/owl/small/", "main"},
             {"https://huggingface.co/owl/small/blob/refs%2Fpr%2F1/config.json", "refs/pr/1"}}) {
      const HubName name = parse_hub_name(text).value_or(HubName());
      QCOMPARE(name.repository + " " + name.revision, "owl/small " + revision);
    }
    for (const char* const text : {"tiny", "", "./small", "../small", "/owl/small", "a/b/c", "owl/small@", "a/b@../c",
                                   "a/b c", "https://example.org/owl/small", "https://huggingface.co/datasets/a/b"}) {
      QVERIFY2(!is_hub_name(text), text);
    }
  }

  void the_wait_is_that_of_the_quota_which_is_used_up() {
    const auto seconds = [](const char* rate_limit, const char* retry_after = "", int status = 429) {
      const WebResponse answer{.status = status, .headers = {{"ratelimit", rate_limit}, {"retry-after", retry_after}}};
      return rate_limit_seconds(answer).value_or(-1);
    };
    QCOMPARE(seconds(R"("api";r=0;t=55)", "9"), 55);
    QCOMPARE(seconds(R"("api"; t=7 ;r = 0, "pages";r=3;t=200, "resolvers";r=0;t=41)"), 41);
    QCOMPARE(seconds(R"("api";r=499;t=55)", "9"), 9);
    QCOMPARE(seconds(R"("api";r=0;t=55)", "", 200), -1);
    for (const char* const useless : {"", ";=,", R"("api";r=499;t=55)", "r=0;t=-4", "r=0;t=99999999999999999999"})
      QCOMPARE(seconds(useless, "soon"), -1);
  }

  void a_rate_limit_is_waited_out_in_sight_and_is_no_failure() {
    MockHub hub;
    hub.limit_rate(1, 1);
    std::vector<int64_t> seconds_left;
    const auto note = [&](int64_t waited, int64_t seconds) {
      seconds_left.push_back(seconds - waited);
      QCOMPARE(hub.state().requests.size(), 1);
    };
    const Stopwatch stopwatch;
    QCOMPARE(HubClient("", {}, {}, {note}).list({MockHub::model, "main"}, 1).name.revision, hub.state().commit);
    QCOMPARE_GE(stopwatch.seconds(), 1.0);
    QCOMPARE(seconds_left, (std::vector<int64_t>{2, 1, 0}));
  }

  void a_file_that_cannot_fit_is_not_begun() {
    const MockHub hub;
    HubClient client("", {}, {});
    VERIFY_FAILS(client.download({{MockHub::model}, "model.safetensors", {int64_t{1} << 52}, hub.home() / "part"}, 1),
                 "disk is too full");
    QVERIFY(hub.state().requests.empty());
  }

  void a_proxy_is_asked_for_the_hub_and_its_password_is_not_shown() {
    const MockHub hub;
    const SmallProxy proxy(hub.port(), "me:right");
    qputenv("HF_ENDPOINT", "http://hub.invalid");
    HubClient through("", {"socks5://" + proxy.address()}, {});
    QCOMPARE(through.list({MockHub::model}, 1).name.revision, hub.state().commit);
    QCOMPARE(proxy.hosts(), std::vector<std::string>{"hub.invalid"});
    qputenv("HF_ENDPOINT", "https://hub.invalid");
    HubClient refused("", {"http://me:wrong@" + proxy.address()}, {});
    const std::string message = error_of([&] { refused.list({MockHub::model}, 1); });
    VERIFY_CONTAINS(message, "another user name or password");
    QVERIFY(message.find("wrong") == std::string::npos);
  }
};

QTEST_GUILESS_MAIN(TestHubClient)
#include "test_hub_client.moc"
