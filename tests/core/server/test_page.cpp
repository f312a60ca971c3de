// These tests open the public page, both served and static, in a real Chromium. They save screenshots of it if
// LULLWORK_SCREENSHOTS names a folder.
#include <QUrl>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/crypto/base64.h"
#include "core/crypto/certificate.h"
#include "core/crypto/sha256.h"
#include "core/server/site/page.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/browser.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

constexpr int crowd = 10'000;

Words hostile_names() {
  return {"<img src=x onerror=alert(1)>", "</td></table><script>alert(2)</script>", "\"'><!-- &amp; {0}", "שלום 123",
          std::string(64, 'W')};
}

std::string file_url(const Path& file) { return QUrl::fromLocalFile(file.string().c_str()).toEncoded().toStdString(); }

// Returns the hash of the key in the certificate that browsers get.
std::string browser_key(const TestProject& project) {
  const Path pem = project.scratch() / "browser.pem";
  write_file(pem, browser_identity(SigningKey::load(project.folder().key_file())).private_key_pem);
  return sha256_in_base64(Running("openssl", {"pkey", "-pubout", "-outform", "DER", "-in", pem.string()}).finish().out);
}

void add_crowd(const TestProject& project) {
  Ledger ledger(project.folder().ledger_file());
  Transaction transaction = ledger.transaction();
  const auto add = [&](const Profile& profile, int64_t tokens) {
    const PublicKey key(sha256(profile.name).hex());
    ledger.volunteers().save_profile(key, profile);
    ledger.volunteers().add_credit(key, tokens);
  };
  for (const std::string& name : hostile_names()) add({name, name}, 9'000'000'000);
  for (int i = 1; i < crowd; ++i) add({formatted("player {}", i), formatted("Guild {}", i % 40)}, 100 + i);
  add({"Zoë", "GUILD 7"}, 1);
  transaction.commit();
}

PageData halfway() {
  PageData data{.status = {.name = "Sea shanties",
                           .method = "average",
                           .state = ProjectState::training,
                           .parameters = 124'000'000,
                           .round = 57,
                           .rounds = 120,
                           .tokens = 1'140'000'000,
                           .target_tokens = 2'400'000'000,
                           .volunteers = 3,
                           .about = {"A choir", "A small model that learns to write songs of the sea.", "CC0-1.0"},
                           .costs = {2'000'000'000, 3'100'000'000, 510'000'000, 900'000'000},
                           .sample = made_up_text(300)},
                .volunteers = {{PublicKey("a"), "first", "Owls", 9, 700'000'000, 0},
                               {PublicKey("b"), "banned", "Owls", 9, 600'000'000, 0, true},
                               {PublicKey("c"), "second", "owls", 9, 220'000'000, 4096},
                               {PublicKey("d"), "third", "", 9, 220'000'000, 0},
                               {PublicKey("e"), "idle", "", 0, 0, 0}},
                .link = "https://shanties.example/#key=" + sha256("").hex()};
  for (int round = 0; round <= 57; ++round) data.status.curve.push_back({round, 0, 2.4 + (6 / std::sqrt(round + 1))});
  return data;
}

}  // namespace

class TestPage : public QObject {
  Q_OBJECT

  TestProject project_{3,
                       {{"name", "</title><script>alert(3)</script>"},
                        {"owner", "<b>owner</b>"},
                        {"app_url", "https://apps.example/?a&b"},
                        {"description", "\"><iframe src=x></iframe> " + std::string(300, 'x')}}};
  std::unique_ptr<Browser> browser_;

  void open(const PageData& data) {
    write_file(project_.scratch() / "facts.html", render_page(data));
    browser_->open(file_url(project_.scratch() / "facts.html"));
  }
  int count(const std::string& selector) {
    return browser_->evaluate(formatted("document.querySelectorAll('{}').length", selector));
  }
  bool overflows() {
    return browser_->evaluate(
        "document.documentElement.scrollWidth > document.documentElement.clientWidth || "
        "[...document.querySelectorAll('.card')].some(card => card.scrollWidth > card.clientWidth)");
  }
  void save_screenshot(const std::string& name) {
    const Path folder = qgetenv("LULLWORK_SCREENSHOTS").toStdString();
    if (folder.empty()) return;
    Json clip = browser_->call("Page.getLayoutMetrics").at("cssContentSize");
    clip["scale"] = 1;
    const std::string png =
        browser_->call("Page.captureScreenshot", {{"captureBeyondViewport", true}, {"clip", clip}}).at("data");
    write_file(folder / (name + ".png"), QByteArray::fromBase64(png.c_str()).toStdString());
  }

 private slots:
  void initTestCase() {
    if (!Browser::is_installed() && qgetenv("CI") != "true") QSKIP("Chromium is not installed.");
    add_crowd(project_);
    project_.serve();
    ProjectClient client(project_.invite(), curl_transport);
    const SigningKey newcomer = SigningKey::generate();
    client.send_profile(newcomer, {"newcomer", ""});
    QVERIFY(client.lease(newcomer, {"cpu", 1000}).unit);
    const Json written =
        run_lullwork({"page", project_.folder().path().string(), (project_.scratch() / "site").string(), "--link",
                      project_.invite().link(), "--json"})
            .json();
    QCOMPARE(written.at("link"), project_.invite().link());
    browser_ = std::make_unique<Browser>(browser_key(project_));
  }

  void hostile_text_stays_text_and_ten_thousand_can_be_searched_data() {
    QTest::addColumn<QString>("url");
    QTest::newRow("served") << project_.invite().link().c_str();
    QTest::newRow("static") << file_url(project_.scratch() / "site/index.html").c_str();
  }

  void hostile_text_stays_text_and_ten_thousand_can_be_searched() {
    QFETCH(const QString, url);
    Browser& browser = *browser_;
    browser.open(url.toStdString());
    QCOMPARE(browser.text_of("h1"), "</title><script>alert(3)</script>");
    VERIFY_CONTAINS(browser.text_of("#about"), "<b>owner</b>");
    QCOMPARE(browser.text_of("#link"), project_.invite().link());
    const std::string for_app = browser.evaluate("document.getElementById('open').href");
    QVERIFY(for_app.starts_with("lullwork:") && parse_invite(for_app) == project_.invite());
    QCOMPARE(browser.evaluate("document.getElementById('get').href"), "https://apps.example/?a&b");
    for (const std::string& name : hostile_names()) {
      VERIFY_CONTAINS(browser.text_of("#volunteers"), formatted("{0}\n{0}", name));
      VERIFY_CONTAINS(browser.text_of("#teams"), name);
    }
    QCOMPARE(count("script, iframe, b, main img"), 1);
    for (const int width : {1200, 320, 360}) {
      browser.resize(width);
      QVERIFY2(!overflows(), std::to_string(width).c_str());
    }
    save_screenshot("hostile");

    QCOMPARE(count("#volunteers tbody tr"), 20);
    browser.evaluate("document.querySelector('#volunteers button').click()");
    QCOMPARE(browser.text_of("#volunteers [role=status]"), "120 of 10,006");
    browser.type("#search", " ZOE");
    QCOMPARE(count("#volunteers tbody tr"), 1);
    VERIFY_CONTAINS(browser.text_of("#volunteers tbody"), "10,005\tZoë");
    browser.type("#search", "player 1");
    VERIFY_CONTAINS(browser.text_of("#volunteers tbody tr"), "player 1\n");
    browser.type("#search", "guild 7");
    QCOMPARE(browser.text_of("#volunteers [role=status]"), "20 of 251");
    VERIFY_CONTAINS(browser.text_of("#teams tbody"), "251 members");
    browser.type("#search", "newcomer");
    VERIFY_CONTAINS(browser.text_of("#volunteers tbody"), "newcomer\t0\t960");
    browser.type("#search", "<img (.*");
    QCOMPARE(browser.text_of("#volunteers [role=status]"), "Nothing matches.");
    QCOMPARE(browser.requests.size(), 1);
    QCOMPARE(joined(browser.complaints, "\n"), "");

    // Even injected markup could load nothing.
    browser.evaluate("document.body.append(Object.assign(new Image, {src: 'stray.png'}))");
    QTRY_VERIFY_WITH_TIMEOUT(count("img") == 2 && !browser.complaints.empty(), 60'000);
    VERIFY_CONTAINS(browser.complaints.at(0), "Content Security Policy");
  }

  void everybody_is_listed_without_javascript() {
    browser_->call("Emulation.setScriptExecutionDisabled", {{"value", true}});
    browser_->open(project_.invite().origin + "/?from=chat");
    QCOMPARE(count("#volunteers tbody tr"), crowd + 6);
    QCOMPARE(count("#search[hidden]"), 1);
    QCOMPARE(browser_->text_of("#volunteers summary"), "9,986 more");
    QCOMPARE(browser_->text_of("#link"), project_.invite().link());
    browser_->call("Emulation.setScriptExecutionDisabled", {{"value", false}});
  }

  void it_shows_progress_and_ranks_in_light_and_dark() {
    open(halfway());
    VERIFY_CONTAINS(browser_->text_of(".done"), "47%");
    VERIFY_CONTAINS(browser_->text_of("#join"), "900 MB an hour");
    QCOMPARE(browser_->evaluate("document.querySelector('polyline').points.length"), 58);
    QCOMPARE(count("#volunteers tbody tr"), 3);
    VERIFY_CONTAINS(browser_->text_of("#volunteers tbody"), "2\tthird");
    VERIFY_CONTAINS(browser_->text_of("#teams tbody"), "920,000,000\t4,096");
    std::set<std::string> backgrounds;
    for (const auto& [scheme, width] : {std::pair("light", 1200), {"dark", 1200}, {"dark", 360}}) {
      const Json feature = {{"name", "prefers-color-scheme"}, {"value", scheme}};
      browser_->call("Emulation.setEmulatedMedia", {{"features", Json::array({feature})}});
      browser_->resize(width);
      backgrounds.insert(browser_->evaluate("getComputedStyle(document.body).backgroundColor").dump());
      QVERIFY(!overflows());
      save_screenshot(formatted("{}-{}", scheme, width));
    }
    QCOMPARE(backgrounds.size(), 2);
  }

  void a_flat_or_diverged_curve_still_draws() {
    PageData data = halfway();
    data.status.curve = {{0, 0, 3}, {1, 0, 3}, {2, 0, INFINITY}};
    data.status.diverged = true;
    open(data);
    VERIFY_CONTAINS(browser_->text_of("#learning"), "diverged");
    QCOMPARE(browser_->evaluate("document.querySelector('polyline').points.length"), 2);
    QCOMPARE(joined(browser_->complaints, "\n"), "");
  }

  void an_invite_only_project_sends_people_to_its_owner() {
    PageData data = halfway();
    data.served = data.status.invite_only = true;
    open(data);
    VERIFY_CONTAINS(browser_->text_of("#join"), "by invitation. Ask its owner");
    QVERIFY(browser_->text_of("#join").find("#key=") == std::string::npos);
  }

  void the_static_page_shows_only_a_link_that_works_and_replaces_no_other_file() {
    const Path out = project_.scratch() / "mine.html";
    const Words command = {"page", project_.folder().path().string(), out.string(), "--json"};
    write_file(out, "<p>Mine");
    VERIFY_CONTAINS(run_lullwork(command).err, "is no page of Lullwork's");
    QCOMPARE(read_file(out), "<p>Mine");
    std::filesystem::remove(out);
    QVERIFY(run_lullwork(command).json().at("link").is_null());
    write_file(project_.folder().path() / "address.json", "{\"version\": 1, \"origin\": \"https://poems.example\"}");
    run_lullwork(command).json();
    VERIFY_CONTAINS(read_file(out), "https://poems.example/#key=" + project_.invite().project_key.hex());
    VERIFY_CONTAINS(run_lullwork({command[0], command[1], command[2], "--link", halfway().link}).err,
                    "another project");
  }
};

QTEST_GUILESS_MAIN(TestPage)
#include "test_page.moc"
