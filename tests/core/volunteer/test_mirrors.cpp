// These tests check what a volunteer takes from mirrors on loopback, and where a project may send it.
#include "core/http/http_server.h"
#include "core/volunteer/cache/mirror_downloader.h"
#include "tests/support/checks.h"
#include "tests/support/network/certificates.h"
#include "tests/support/network/small_proxy.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// The function gets the last part of the request's path.
using Answer = std::function<HttpResponse(const std::string& hash)>;

class Mirror {
 public:
  Mirror(const CertificateFiles& files, Answer answer)
      : answer_(std::move(answer)),
        server_("127.0.0.1", 0, std::make_shared<ServerCertificates>(SigningKey::generate(), files, log_nowhere),
                {.count = [](int64_t, int64_t) {},
                 .handle =
                     [this](const HttpRequest& request, const std::shared_ptr<Reply>& reply) {
                       ++requests;
                       reply->send(answer_(request.path.substr(request.path.rfind('/') + 1)));
                     }}) {}

  uint16_t port() const { return server_.port(); }
  std::string prefix() const { return formatted("https://localhost:{}/blobs", port()); }

  std::atomic<int> requests = 0;

 private:
  Answer answer_;
  HttpServer server_;
};

Answer always(const HttpResponse& response) {
  return [=](const std::string&) { return response; };
}

struct Downloader {
  bool fetch(const std::vector<std::string>& mirrors) {
    folder.remove(blob.hash);
    const WebAccess web{.options = {proxy}, .log = [&](const std::string& line) { log += line; }};
    const bool fetched = mirror_downloader.fetch(blob, {.mirrors = mirrors}, {web, project}, folder);
    return fetched && read_file(folder.path_of(blob.hash)) == "the weights";
  }

  MirrorDownloader mirror_downloader = MirrorDownloader();
  std::string project = "127.0.0.1";
  std::string proxy = "none";
  ScratchFolder scratch = ScratchFolder();
  BlobFolder folder{scratch.path()};
  BlobRef blob = folder.add("the weights");
  std::string log;
};

}  // namespace

class TestMirrors : public QObject {
  Q_OBJECT

  ScratchFolder scratch_;
  CertificateFiles files_{scratch_.path() / "mirror.pem", scratch_.path() / "mirror.key"};

 private slots:
  void initTestCase() { make_trusted_certificate(files_, "DNS:localhost,DNS:mirror.test"); }

  void the_rule_holds_for_the_address_that_is_connected_to() {
    const Mirror mirror(files_, always({200, "the weights"}));
    Downloader downloader{.project = "https://poems.example"};
    QVERIFY(!downloader.fetch({mirror.prefix()}));
    QVERIFY2(downloader.log.find("private address 127.0.0.1") != std::string::npos ||
                 downloader.log.find("private address ::1") != std::string::npos,
             downloader.log.c_str());
    QCOMPARE(mirror.requests.load(), 0);
  }

  void through_a_proxy_on_this_pc_the_mirrors_name_is_judged() {
    const Mirror mirror(files_, always({200, "the weights"}));
    const SmallProxy proxy(mirror.port());
    Downloader downloader{.project = "https://poems.example", .proxy = "http://" + proxy.address()};
    QVERIFY2(downloader.fetch({"https://nas.lan", "https://mirror.test"}), downloader.log.c_str());
    QCOMPARE(joined(proxy.hosts(), " "), "mirror.test");
  }

  void a_redirect_is_followed_to_a_listed_origin_only() {
    const Mirror target(files_, always({200, "the weights"}));
    const Mirror pointing(files_, always({.status = 302, .headers = {{"Location", target.prefix()}}}));
    Downloader strict;
    QVERIFY(!strict.fetch({pointing.prefix()}));
    VERIFY_CONTAINS(strict.log, "which the project does not list");
    QCOMPARE(target.requests.load(), 0);
    Downloader downloader;
    QVERIFY(downloader.fetch({pointing.prefix(), target.prefix()}));
    QCOMPARE(downloader.log, "");
  }

  void a_mirror_that_fails_is_left_alone_for_a_while_and_one_that_lacks_a_blob_is_not() {
    const Mirror wrong(files_, always({200, "the w8ights"}));
    const Mirror endless(files_, always({200, std::string(100'000, 'x')}));
    const Mirror broken(files_, always({500}));
    const Mirror empty(files_, always({404}));
    const Mirror honest(files_, always({200, "the weights"}));
    const Words all = {wrong.prefix(), endless.prefix(), broken.prefix(), empty.prefix(), honest.prefix()};
    Downloader downloader;
    QVERIFY(downloader.fetch(all) && downloader.fetch(all));
    QVERIFY(wrong.requests == 1 && endless.requests == 1 && broken.requests == 1 && empty.requests == 2);
    VERIFY_CONTAINS(downloader.log, "more than the 11 bytes expected");
    Downloader forgiving{MirrorDownloader(0)};
    QVERIFY(forgiving.fetch(all) && forgiving.fetch(all));
    QCOMPARE(wrong.requests.load(), 3);
  }

  void a_volunteer_finishes_from_a_mirror_and_without_one_that_lies() {
    for (const bool honest : {true, false}) {
      TestProject project(2);
      const Path folder = project.folder().path();
      const Mirror mirror(files_, [&](const std::string& hash) {
        return honest ? HttpResponse{.file = folder / "blobs" / hash} : HttpResponse{200, "rubbish"};
      });
      std::string toml = read_file(folder / "project.toml");
      const std::string none = "mirrors = \"\"";
      write_file(folder / "project.toml",
                 toml.replace(toml.find(none), none.size(), "mirrors = [\"" + mirror.prefix() + "/\"]"));
      project.serve();
      QVERIFY(donate(project.volunteer(), project.invite(), {}));
      QCOMPARE(project.status().bytes_down == 0, honest);
      QCOMPARE(mirror.requests == 1, !honest);
    }
  }

  void a_project_with_a_wrong_mirror_is_not_created() {
    VERIFY_FAILS(TestProject(1, {{"server.mirrors", "ftp://a.example"}}), "is not a mirror");
  }
};

QTEST_GUILESS_MAIN(TestMirrors)
#include "test_mirrors.moc"
