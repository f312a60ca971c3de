// What a volunteer takes from mirrors on loopback, and where a project may send it.
#include "core/net/reach.h"
#include "core/protocol/mirrors.h"
#include "core/volunteer/cache/mirror_supply.h"
#include "tests/support/certificates.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/small_proxy.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// Is given the last part of the path.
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

struct Shopper {
  bool fetch(const std::vector<std::string>& mirrors) {
    folder.remove(blob.hash);
    const HubAccess web{.route = {proxy}, .log = [&](const std::string& line) { log += line; }};
    const bool fetched = supply.fetch(blob, {.mirrors = mirrors}, {web, project}, folder);
    return fetched && read_file(folder.path_of(blob.hash)) == "the weights";
  }

  MirrorSupply supply = MirrorSupply();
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

  void a_public_project_may_point_to_no_private_address_in_any_spelling() {
    const Words projects = {"https://poems.example:7355", "203.0.113.7", "2001:db8::1", "", "no host"};
    const Words barred = {
        "127.0.0.1", "127.1", "2130706433", "0x7F.1", "0177.0.0.1", "017700000001", "0", "LocalHost.", "a.localhost",
        "10.0.0.1", "012.1", "0xa000001", "172.16.0.1", "172.31.255.255", "192.168.1.1:443", "192.11010305",
        "169.254.0.7", "100.64.0.1", "100.127.255.255", "198.18.0.1", "192.0.0.8", "224.0.0.1", "255.255.255.255",
        "::", "::1", "[0:0:0:0:0:0:0:1]:443", "::10.0.0.1", "::ffff:10.0.0.1", "[::FFFF:7f00:1]", "64:ff9b::a00:1",
        "2002:c0a8:101::", "fd00::1", "fe80::1%eth0", "ff02::1", "router", "nas.local",
        "https://cdn.example@10.0.0.1/x", "https://10.0.0.1#@cdn.example",
        // None of these can be read.
        "", "1.2.3.4.5", "256.1.1.1", "8.8.8.08", "2001:db8::1::2", "2001:db8", "%31%30.0.0.1", "１０.0.0.1"};
    const Words open = {"203.0.113.9",        "172.32.0.1",        "100.128.0.1",
                        "0xcb007109",         "[2001:db8::2]:443", "::ffff:203.0.113.9",
                        "64:ff9b::cb00:7109", "10.0.0.1.example",  "https://cdn.example/10.0.0.1"};
    for (const std::string& project : projects) {
      for (const std::string& target : barred) QVERIFY2(!may_point_to(project, target), target.c_str());
      for (const std::string& target : open) QVERIFY2(may_point_to(project, target), target.c_str());
    }
    QVERIFY(may_point_to("192.168.1.20", "10.0.0.1") && may_point_to("192.168.1.20", "203.0.113.9"));
    QVERIFY(!may_point_to("192.168.1.20", "127.0.0.1") && may_point_to("::1", "127.0.0.1"));
  }

  void the_rule_holds_for_the_address_that_is_connected_to() {
    const Mirror mirror(files_, always({200, "the weights"}));
    Shopper shopper{.project = "https://poems.example"};
    QVERIFY(!shopper.fetch({mirror.prefix()}));
    QVERIFY2(shopper.log.find("private address 127.0.0.1") != std::string::npos ||
                 shopper.log.find("private address ::1") != std::string::npos,
             shopper.log.c_str());
    QCOMPARE(mirror.requests.load(), 0);
  }

  void through_a_proxy_on_this_pc_the_mirrors_name_is_judged() {
    const Mirror mirror(files_, always({200, "the weights"}));
    const SmallProxy proxy(mirror.port());
    Shopper shopper{.project = "https://poems.example", .proxy = "http://" + proxy.address()};
    QVERIFY2(shopper.fetch({"https://nas.lan", "https://mirror.test"}), shopper.log.c_str());
    QCOMPARE(joined(proxy.hosts(), " "), "mirror.test");
  }

  void a_redirect_is_followed_to_a_listed_origin_only() {
    const Mirror target(files_, always({200, "the weights"}));
    const Mirror pointing(files_, always({.status = 302, .headers = {{"Location", target.prefix()}}}));
    Shopper strict;
    QVERIFY(!strict.fetch({pointing.prefix()}));
    VERIFY_CONTAINS(strict.log, "which the project does not list");
    QCOMPARE(target.requests.load(), 0);
    Shopper shopper;
    QVERIFY(shopper.fetch({pointing.prefix(), target.prefix()}));
    QCOMPARE(shopper.log, "");
  }

  void a_mirror_that_fails_is_left_alone_for_a_while_and_one_that_lacks_a_blob_is_not() {
    const Mirror wrong(files_, always({200, "the w8ights"}));
    const Mirror endless(files_, always({200, std::string(100'000, 'x')}));
    const Mirror broken(files_, always({500}));
    const Mirror empty(files_, always({404}));
    const Mirror sound(files_, always({200, "the weights"}));
    const Words all = {wrong.prefix(), endless.prefix(), broken.prefix(), empty.prefix(), sound.prefix()};
    Shopper shopper;
    QVERIFY(shopper.fetch(all) && shopper.fetch(all));
    QVERIFY(wrong.requests == 1 && endless.requests == 1 && broken.requests == 1 && empty.requests == 2);
    VERIFY_CONTAINS(shopper.log, "more than the 11 bytes expected");
    Shopper forgiving{MirrorSupply(0)};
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

  void a_mirror_is_a_plain_https_prefix() {
    QCOMPARE(joined(parse_mirrors(" https://a.example/, https://[::1]:9/X/y "), " "),
             "https://a.example https://[::1]:9/X/y");
    for (const char* const wrong : {"http://a.example", "file:///x", "a.example", "https://a.example/x?y="})
      VERIFY_FAILS(parse_mirrors(wrong), "is not a mirror");
    VERIFY_FAILS(parse_mirrors("https://user@a.example/x"), "not an address");
    VERIFY_FAILS(parse_mirrors(joined(Words(9, "https://a.example"), " ")), "8 mirrors at most");
    VERIFY_FAILS(TestProject(1, {{"server.mirrors", "ftp://a.example"}}), "is not a mirror");
  }
};

QTEST_GUILESS_MAIN(TestMirrors)
#include "test_mirrors.moc"
