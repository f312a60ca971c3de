// These tests check how a volunteer reads an invite link, and which addresses a project may point it to.
#include "core/base/text/text.h"
#include "core/net/reach.h"
#include "core/protocol/invite.h"
#include "core/protocol/mirrors.h"
#include "tests/support/checks.h"

using namespace lullwork;

using Words = std::vector<std::string>;

class TestProjectAddresses : public QObject {
  Q_OBJECT

 private slots:
  void an_invite_is_found_inside_a_chat_message() {
    const std::string link = "https://[::1]:7355/#key=" + std::string(64, 'a');
    QCOMPARE(parse_invite("see https://example.org and join (" + link + ").\n").link(), link);
    VERIFY_FAILS(parse_invite(link.substr(0, 60)), "Copy the whole link");
    VERIFY_FAILS(parse_invite("https://a@b/#key=" + std::string(64, 'a')), "not an address");
  }

  void a_link_works_without_its_scheme_and_with_a_trackers_query() {
    const Invite invite{"https://poems.example:7355", PublicKey(std::string(64, 'a')), std::string(32, 'b')};
    const std::string key = invite.link().substr(invite.link().find('#'));
    for (const std::string before :
         {"poems.example:7355/", "poems.example:7355", "Join (poems.example:7355/", "[poems.example:7355/",
          "https://poems.example:7355/?utm_source=chat&fbclid=A-1", "poems.example:7355?ref=https://other.example/",
          "https://poems.example:7355/?ref=https://other.example/", "Coming?https://poems.example:7355/",
          "https://redirect.example/out?to=https://poems.example:7355/"}) {
      for (const char* const after : {"", "?utm_source=chat", "&fbclid=1"})
        QCOMPARE(parse_invite(before + key + after).link(), invite.link());
    }
    QCOMPARE(parse_invite("[::1]:7355/" + key).origin, "https://[::1]:7355");
    for (const std::string before : {"", "see ", "http://poems.example/", "example.org/poems/"})
      VERIFY_FAILS(parse_invite(before + key), "not an invite link");
  }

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

  void a_mirror_is_a_plain_https_prefix() {
    QCOMPARE(joined(parse_mirrors(" https://a.example/, https://[::1]:9/X/y "), " "),
             "https://a.example https://[::1]:9/X/y");
    for (const char* const wrong : {"http://a.example", "file:///x", "a.example", "https://a.example/x?y="})
      VERIFY_FAILS(parse_mirrors(wrong), "is not a mirror");
    VERIFY_FAILS(parse_mirrors("https://user@a.example/x"), "not an address");
    VERIFY_FAILS(parse_mirrors(joined(Words(9, "https://a.example"), " ")), "8 mirrors at most");
  }
};

QTEST_GUILESS_MAIN(TestProjectAddresses)
#include "test_project_addresses.moc"
