// These tests meet a server from outside: its certificates, a proxy in front of it, chunked bodies and its metrics.
#include <QRegularExpression>
#include <QSslKey>
#include <QSslServer>

#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "core/crypto/certificate.h"
#include "tests/support/checks.h"
#include "tests/support/network/transfers.h"
#include "tests/support/programs.h"

using namespace lullwork;

namespace {

Finished curl(Words arguments) {
  arguments.insert(arguments.begin(), {"-q", "-sS", "--noproxy", "*", "--max-time", "60"});
  return Running("curl", arguments).finish();
}

// This is the test's own certificate authority, with an intermediate certificate as real ones have.
class Authority {
 public:
  Authority() {
    make("root", {});
    make("middle", signed_by("root"));
  }

  std::string root() const { return file("root.pem"); }
  CertificateFiles issue(const std::string& name, const std::string& host = "localhost") const {
    Words arguments = signed_by("middle");
    arguments.insert(arguments.end(),
                     {"-addext", "subjectAltName=DNS:" + host, "-addext", "basicConstraints=CA:FALSE"});
    make(name, arguments);
    write_file(file(name + ".pem"), read_file(file(name + ".pem")) + read_file(file("middle.pem")));
    return {file(name + ".pem"), file(name + ".key")};
  }

 private:
  std::string file(const std::string& name) const { return (folder_.path() / name).string(); }
  Words signed_by(const std::string& name) const { return {"-CA", file(name + ".pem"), "-CAkey", file(name + ".key")}; }
  void make(const std::string& name, Words arguments) const {
    arguments.insert(arguments.begin(),
                     {"req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-subj",
                      "/CN=" + name, "-out", file(name + ".pem"), "-keyout", file(name + ".key")});
    const Finished made = Running("openssl", arguments).finish();
    if (made.status != 0) fail("openssl failed: {}", made.err);
  }

  ScratchFolder folder_;
};

// A TlsProxy terminates TLS and relays the bytes to a port on loopback. It runs while this thread's event loop does.
class TlsProxy : public QSslServer {
 public:
  explicit TlsProxy(const CertificateFiles& files) {
    QSslConfiguration tls = QSslConfiguration::defaultConfiguration();
    tls.setLocalCertificateChain(QSslCertificate::fromData(read_file(files.chain).c_str()));
    tls.setPrivateKey(QSslKey(read_file(files.key).c_str(), QSsl::Ec));
    tls.setPeerVerifyMode(QSslSocket::VerifyNone);
    setSslConfiguration(tls);
    if (!listen(QHostAddress::LocalHost)) fail("The proxy cannot listen.");
    connect(this, &QTcpServer::pendingConnectionAvailable, [this] { relay(nextPendingConnection()); });
  }

  std::string origin() const { return formatted("https://localhost:{}", serverPort()); }

  uint16_t server_port = 0;
  int64_t bytes_received = 0;

 private:
  void relay(QTcpSocket* client) {
    auto* const server = new QTcpSocket(client);
    server->connectToHost(QHostAddress::LocalHost, server_port);
    const auto pass_up = [this, client, server] {
      bytes_received += client->bytesAvailable();
      server->write(client->readAll());
    };
    connect(client, &QTcpSocket::readyRead, server, pass_up);
    connect(server, &QTcpSocket::readyRead, client, [client, server] { client->write(server->readAll()); });
    connect(client, &QTcpSocket::disconnected, client, &QObject::deleteLater);
    pass_up();
  }
};

Words serve_arguments(const TestProject& project, Words flags) {
  flags.insert(flags.begin(), {"serve", project.folder().path().string(), "--listen", "127.0.0.1:0", "--json"});
  return flags;
}

// Returns the certificate that a client with these options of `openssl s_client` is shown.
std::string certificate_shown(int port, Words options) {
  options.insert(options.begin(), {"s_client", "-connect", formatted("127.0.0.1:{}", port)});
  Running client("openssl", options);
  client.process().closeWriteChannel();
  static const QRegularExpression pem("(?s)-----BEGIN.*?END CERTIFICATE-----\n");
  return pem.match(client.finish().out.c_str()).captured().toStdString();
}

}  // namespace

class TestHosting : public QObject {
  Q_OBJECT

  std::unique_ptr<Authority> authority_;

 private slots:
  void initTestCase() { authority_ = std::make_unique<Authority>(); }

  void without_a_domain_browsers_get_a_certificate_that_outlasts_a_restart() {
    const TestProject project(1);
    std::set<std::string> shown;
    for (int start = 0; start < 2; ++start) {
      Running server(serve_arguments(project, {}));
      const Json started = Json::parse(server.first_line());
      const Invite invite = parse_invite(started.at("link").get<std::string>());
      QCOMPARE(started.at("reach"), "this_pc");
      QVERIFY(last_served_origin(project.folder().path()) == invite.origin);
      shown.insert(certificate_shown(started.at("port"), {"-sigalgs", "ecdsa_secp256r1_sha256:rsa_pss_rsae_sha256"}));
      QCOMPARE(curl({"-k", "--pinnedpubkey", tls_pin(invite.project_key), invite.origin + "/healthz"}).out, "ok\n");
      VERIFY_CONTAINS(curl({"http" + invite.origin.substr(5)}).out, "Begin its address with https://");
    }
    QCOMPARE(shown.size(), 1);
    QCOMPARE(QSslCertificate(shown.begin()->c_str()).publicKey().algorithm(), QSsl::Ec);
  }

  void a_real_certificate_serves_curl_and_is_renewed_while_volunteers_pin() {
    const TestProject project(1);
    const CertificateFiles files = authority_->issue("first");
    Running server(
        serve_arguments(project, {"--certificate", files.chain.string(), "--certificate-key", files.key.string()}));
    const Json started = Json::parse(server.first_line());
    const int port = started.at("port");
    const Invite by_address = parse_invite(started.at("link").get<std::string>());
    const Invite by_name{formatted("https://localhost:{}", port), by_address.project_key};
    const auto health = [&] { return curl({"--cacert", authority_->root(), by_name.origin + "/healthz"}).out; };
    QCOMPARE(health(), "ok\n");
    // This process does not trust the authority.
    QCOMPARE(ProjectClient(by_name, curl_transport).status().name, "Test project");
    QCOMPARE(curl({"-k", "--pinnedpubkey", tls_pin(by_name.project_key), by_address.origin + "/healthz"}).out, "ok\n");

    const CertificateFiles renewed = authority_->issue("second");
    write_file(files.chain, read_file(renewed.chain));
    std::string log;
    const auto complained = [&] {
      log += server.process().readAllStandardError().toStdString();
      return health() == "ok\n" && log.find("Keeping the old certificate") != std::string::npos;
    };
    QTRY_VERIFY_WITH_TIMEOUT(complained(), 60'000);
    write_file(files.key, read_file(renewed.key));
    const auto subject = [&] {
      return QSslCertificate(certificate_shown(port, {"-servername", "localhost"}).c_str()).subjectDisplayName();
    };
    QTRY_COMPARE_WITH_TIMEOUT(subject(), "second", 60'000);
    QCOMPARE(health(), "ok\n");
  }

  void a_volunteer_finishes_a_project_through_a_proxy_that_it_trusts() {
    const TestProject project(2);
    TlsProxy proxy(authority_->issue("proxy"));
    Running server(serve_arguments(project, {"--plain-http", "--public-url", proxy.origin()}));
    const Json started = Json::parse(server.first_line());
    proxy.server_port = started.at("port");
    const Finished donated = Running(sibling_program("lullwork"),
                                     {"donate", started.at("link"), "--home", (project.scratch() / "home").string(),
                                      "--device", "cpu", "--threads", "1", "--always"},
                                     {{"SSL_CERT_FILE", authority_->root()}})
                                 .finish();
    QVERIFY2(donated.status == 0, donated.err.c_str());
    QVERIFY(project.status().finished());
  }

  void nothing_is_sent_to_a_server_with_neither_proof() {
    const auto ask = [](const TlsProxy& proxy, const std::string& trusted) {
      const Invite invite{proxy.origin(), SigningKey::generate().public_key()};
      return Running(sibling_program("lullwork"), {"status", invite.link()}, {{"SSL_CERT_FILE", trusted}}).finish().err;
    };
    const TlsProxy unknown(authority_->issue("unknown"));
    const TlsProxy misnamed(authority_->issue("misnamed", "elsewhere.test"));
    VERIFY_CONTAINS(ask(unknown, Authority().root()), "nor a certificate for its name");
    VERIFY_CONTAINS(ask(unknown, authority_->root() + ".absent"), "nor a certificate for its name");
    VERIFY_CONTAINS(ask(misnamed, authority_->root()), "nor a certificate for its name");
    QCOMPARE(unknown.bytes_received + misnamed.bytes_received, 0);
  }

  void wrong_flags_and_files_are_explained() {
    const TestProject project(1);
    const auto complaint = [&](const Words& flags) {
      const Finished served = run_lullwork(serve_arguments(project, flags));
      return formatted("{} {}", served.status, served.err);
    };
    const CertificateFiles one = authority_->issue("one");
    const auto with_files = [&](const Path& chain, const Path& key) {
      return complaint({"--certificate", chain.string(), "--certificate-key", key.string()});
    };
    VERIFY_CONTAINS(complaint({"--plain-http"}), "needs --public-url");
    VERIFY_CONTAINS(complaint({"--certificate", one.chain.string()}), "go together");
    VERIFY_CONTAINS(with_files(one.key, one.chain), "one.key holds no certificate");
    VERIFY_CONTAINS(with_files(one.chain, authority_->issue("other").key), "other.key does not belong");
    VERIFY_CONTAINS(with_files(one.chain, project.scratch() / "absent.key"), "absent.key");
    VERIFY_FAILS(HttpServer("0.0.0.0", 0, nullptr, {}), "Plain HTTP is for a proxy on this PC");
  }

  void bodies_may_come_in_chunks_within_their_limits() {
    const Transfers transfers;
    const std::string origin = transfers.project.invite().origin;
    const Path file = transfers.project.scratch() / "body";
    const auto send = [&](const std::string& method, const std::string& path, const std::string& body,
                          const std::string& range = "") {
      write_file(file, body);
      return curl({"-k", "-X", method, "-H", "Transfer-Encoding: chunked", "-H", "Content-Range:" + range, "-H",
                   "Expect:", "--data-binary", "@" + file.string(), origin + path})
          .out;
    };
    const std::string delta = read_file(transfers.cache.path_of(transfers.delta.hash));
    const std::string request = with_requested_nonce(transfers.project.invite(), transfers.volunteer, transfers.result);
    const std::string slot = decode_result_answer(send("POST", "/v1/result", request)).uploads.at("delta");
    VERIFY_CONTAINS(send("POST", "/v1/result", std::string(70'000, ' ')), "oversized");
    VERIFY_CONTAINS(send("PUT", slot, delta, formatted("bytes 0-9/{}", delta.size())), "oversized");
    send("PUT", slot, delta.substr(0, 1000));
    QCOMPARE(transfers.announce().received.at("delta"), 1000);
    send("PUT", slot, delta.substr(1000), formatted("bytes 1000-{}/{}", delta.size() - 1, delta.size()));
    QVERIFY(transfers.announce().receipt);
  }

  void head_has_no_body_and_the_page_is_compressed_on_request() {
    const Transfers transfers;
    const std::string origin = transfers.project.invite().origin;
    // The requests share one connection, where a stray body would corrupt the next response.
    const Finished heads =
        curl({"-k", "--head", "-w", "[%{http_code} %{num_connects}]", origin + "/?a=b",
              origin + "/v1/blobs/" + transfers.snapshot.hash.hex(), origin + "/absent", origin + "/healthz?x"});
    for (const std::string& part : Words{"frame-ancestors 'none'", "[200 1]", "[404 0]", "[200 0]",
                                         formatted("Content-Length: {}", transfers.snapshot.bytes)})
      VERIFY_CONTAINS(heads.out, part);
    QCOMPARE(transfers.project.status().bytes_down, 0);
    const std::string packed = curl({"-ki", "--compressed", origin}).out;
    VERIFY_CONTAINS(packed, "Content-Encoding: gzip");
    VERIFY_CONTAINS(packed, "</html>");
    VERIFY_CONTAINS(curl({"-k", "-H", "Accept-Encoding: gzip;q=0.0", origin}).out, "</html>");
  }

  void metrics_follow_the_work() {
    TestProject project(2, {{"name", "A \"b\" \\ c"}});
    project.serve();
    const auto metrics = [&] { return QString(curl({"-k", project.invite().origin + "/metrics"}).out.c_str()); };
    ProjectClient(project.invite(), curl_transport).lease(SigningKey::generate(), {"cpu", 1000});
    const QString text = metrics();
    for (const char* const line : {"lullwork_project_info{name=\"A \\\"b\\\" \\\\ c\",method=\"average\"} 1",
                                   "lullwork_project_state{state=\"training\"} 1", "lullwork_pending_tokens 960",
                                   "lullwork_working_volunteers 1", "# TYPE lullwork_folded_tokens_total counter"})
      QVERIFY2(text.split('\n').contains(line), qPrintable(text));
    QTRY_VERIFY_WITH_TIMEOUT(metrics().contains("\nlullwork_held_out_loss 5."), 60'000);
  }
};

QTEST_GUILESS_MAIN(TestHosting)
#include "test_hosting.moc"
