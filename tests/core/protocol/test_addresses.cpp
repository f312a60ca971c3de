// These tests check which addresses may stand for a project's server, a mirror, a bucket and a download page.
#include "core/protocol/invite.h"
#include "core/protocol/invite_message.h"
#include "core/protocol/mirrors.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestAddresses : public QObject {
  Q_OBJECT

 private slots:
  void an_origin_stays_as_it_was_written() {
    QCOMPARE(parse_origin("https://Poems.example:443/"), "https://Poems.example:443");
    QCOMPARE(parse_origin("https://[::1]:7355"), "https://[::1]:7355");
    for (const char* const wrong : {"", "https://", "poems.example", "http://poems.example", "HTTPS://poems.example",
                                    "https://a@b", "https://a/b", "https://a?b", "https://a#b", "https://my tales"})
      VERIFY_FAILS(parse_origin(wrong), "is not an address of the form https://host:port");
    VERIFY_FAILS(parse_origin("https://" + std::string(293, 'a')), "is not an address");
  }

  void a_mirror_may_have_a_plain_path() {
    QCOMPARE(parse_mirror("https://a.example/X/../y%20/"), "https://a.example/X/../y%20");
    VERIFY_FAILS(parse_mirror("https://a.example/x#y"), "is not a mirror");
    VERIFY_FAILS(parse_mirror("https://a.example?x=1"), "is not an address");
  }

  void a_bucket_has_no_folder() {
    QCOMPARE(parse_bucket(""), "");
    QCOMPARE(parse_bucket("https://s3.example/poems/"), "https://s3.example/poems");
    VERIFY_FAILS(parse_bucket("https://s3.example/poems/blobs"), "is not a bucket's address");
  }

  void a_download_page_is_https_and_safe_in_a_page() {
    QVERIFY(is_app_url("https://poems.example/app?from=invite"));
    for (const char* const wrong : {"https://", "http://poems.example", "https://poems.example/\"", "https://a/#key=1"})
      QVERIFY2(!is_app_url(wrong), wrong);
  }
};

QTEST_GUILESS_MAIN(TestAddresses)
#include "test_addresses.moc"
