// These tests check how URLs and proxy settings are read. They open no connection.
#include "core/net/proxy.h"
#include "core/net/url.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestUrl : public QObject {
  Q_OBJECT

 private slots:
  void a_url_has_its_parts_in_their_usual_spelling() {
    const Url url("HTTPS://zoe:secret@Poems.Example:7355/Blobs?signature=1#key");
    QVERIFY(url.is_valid());
    QCOMPARE(url.scheme(), "https");
    QCOMPARE(url.host_and_port(), "poems.example:7355");
    QVERIFY(url.port() == 7355);
    QCOMPARE(url.path(), "/Blobs");
    QCOMPARE(Url("socks5://0xcb007109").host_and_port(), "203.0.113.9");
    QCOMPARE(Url("https://[2001:DB8:0::1]").host(), "[2001:db8::1]");
  }

  void an_origin_has_no_secret_and_no_default_port() {
    QCOMPARE(Url("https://zoe:secret@poems.example:7355/a?signature=1").origin(), "https://poems.example:7355");
    QCOMPARE(Url("https://poems.example:443/").origin(), "https://poems.example");
    QCOMPARE(Url("http://poems.example:80").origin(), "http://poems.example");
    QCOMPARE(Url("http://poems.example:443").origin(), "http://poems.example:443");
    QCOMPARE(Url("ftp://poems.example").origin(), "");
  }

  void an_invalid_url_has_no_parts() {
    const std::vector<std::string> texts = {"",
                                            "poems.example",
                                            "https://",
                                            "https://poems.example:70000",
                                            "https://my tales",
                                            std::string("https://poems.example") + '\0' + ".test"};
    for (const std::string& text : texts) {
      const Url url(text);
      QVERIFY2(!url.is_valid() && url.host().empty() && url.origin().empty() && !url.port(), text.c_str());
    }
  }

  void splitting_changes_nothing() {
    const Url::Parts parts = Url::split("HTTPS://zoe@Poems.Example:443/a/../b?c#d");
    QVERIFY(parts.scheme == "HTTPS" && parts.authority == "zoe@Poems.Example:443" && parts.rest == "/a/../b?c#d");
    const Url::Parts bare = Url::split("poems.example:7355");
    QVERIFY(!bare.scheme && bare.authority == "poems.example:7355" && bare.rest.empty());
  }

  void a_bare_host_is_found_in_any_form_of_address() {
    QCOMPARE(Url::bare_host_of("https://zoe:p@ss@Poems.Example.:7355/a"), "poems.example");
    QCOMPARE(Url::bare_host_of("https://203.0.113.9#@poems.example"), "203.0.113.9");
    QCOMPARE(Url::bare_host_of("[2001:DB8::1]:443"), "2001:db8::1");
    QCOMPARE(Url::bare_host_of("fe80::1%eth0"), "fe80::1");
    QCOMPARE(Url::bare_host_of(""), "");
  }

  void loopback_is_never_proxied() {
    for (const std::string host : {"LocalHost:1", "127.8.0.1", "127.1:9", "[::1]:7355", "[0::0:1]"})
      QVERIFY2(proxy_for("https://" + host + "/v1", "").url == "", host.c_str());
    for (const std::string host : {"127.0.0.1.test", "localhost.test", "128.0.0.1"}) {
      QVERIFY2(!proxy_for("https://" + host, "").url, host.c_str());
      QVERIFY(proxy_for("https://" + host, "none").url == "");
      QCOMPARE(proxy_for("https://" + host, "https://a:b@proxy.test:3128/").label, "proxy.test:3128");
    }
  }

  void a_proxy_setting_is_checked() {
    QVERIFY(read_proxy("socks5://zoe:Secret@proxy.test:1080/").url == "socks5h://zoe:Secret@proxy.test:1080/");
    VERIFY_FAILS(read_proxy("proxy.test:8080"), "begins with http://");
    VERIFY_FAILS(read_proxy("http://"), "has the form");
    VERIFY_FAILS(read_proxy("http://proxy.test:70000"), "has the form");
  }
};

QTEST_GUILESS_MAIN(TestUrl)
#include "test_url.moc"
