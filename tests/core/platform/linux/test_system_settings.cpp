// These tests check the desktop's proxy and the autostart entry with GNOME's own tools.
#include "core/platform/system_settings.h"
#include "tests/core/platform/linux/watched_pc.h"
#include "tests/core/platform/sample_devices.h"

using namespace lullwork;

namespace {

// NewUser sets up the environment of a user who has no settings yet.
struct NewUser {
  explicit NewUser(const std::string& desktop = "GNOME")
      : environment(desktop_environment({{{"XDG_CONFIG_HOME", settings.string()},
                                          {"XDG_CURRENT_DESKTOP", desktop},
                                          {"GSETTINGS_BACKEND", "keyfile"},
                                          {"LC_ALL", "C.UTF-8"},
                                          {"https_proxy", ""},
                                          {"HTTPS_PROXY", ""},
                                          {"all_proxy", ""},
                                          {"ALL_PROXY", ""}}})) {}

  ScratchFolder home;
  Path settings = home.path() / "settings";
  Path entry = settings / "autostart/lullwork.desktop";
  ScopedEnvironment environment;
};

void set_in_gnome(const std::string& group, const std::string& key, const std::string& value) {
  FixtureProcess({"gsettings", {"set", "org.gnome.system.proxy" + group, key, value}, {}, true}).finish();
}

}  // namespace

class TestSystemSettings : public QObject {
  Q_OBJECT

 private slots:
  void gnome_names_the_proxy() {
    REQUIRE_PROGRAMS("gsettings");
    const NewUser user;
    set_in_gnome(".socks", "host", "::1");
    set_in_gnome(".socks", "port", "1080");
    QCOMPARE(system_proxy(), "");
    set_in_gnome("", "mode", "manual");
    QCOMPARE(system_proxy(), "socks5h://[::1]:1080");
    set_in_gnome(".http", "host", "http://plain.example/");
    set_in_gnome(".http", "use-authentication", "true");
    set_in_gnome(".http", "authentication-user", "zoë");
    set_in_gnome(".http", "authentication-password", "it's a@b:c");
    QCOMPARE(system_proxy(), "http://zo%C3%AB:it%27s%20a%40b%3Ac@plain.example:8080");
    set_in_gnome(".https", "host", "secure.example");
    set_in_gnome(".https", "port", "3128");
    QCOMPARE(system_proxy(), "http://secure.example:3128");

    const ScopedEnvironment named(Environment{{"https_proxy", "http://other.example"}});
    QCOMPARE(system_proxy(), "");
  }

  void without_gsettings_there_is_no_proxy() {
    const NewUser user;
    const ScopedEnvironment bare(Environment{{"PATH", user.home.path().string()}});
    QCOMPARE(system_proxy(), "");
  }

  void kde_names_the_proxy() {
    const NewUser user("KDE");
    QCOMPARE(system_proxy(), "");
    make_folder(user.settings);
    const auto proxy_with = [&](const std::string& lines) {
      write_file(user.settings / "kioslaverc", "[Proxy Settings]\n" + lines + "[Other]\nProxyType=0\n");
      return system_proxy();
    };
    QCOMPARE(proxy_with("ProxyType=1\nhttpsProxy=http://proxy.example 3128\n"), "http://proxy.example:3128");
    QCOMPARE(proxy_with("ProxyType=1\nhttpsProxy[$e]=proxy.example:80\n"), "http://proxy.example:80");
    QCOMPARE(proxy_with("ProxyType=1\nhttpsProxy=\nsocksProxy=socks://socks.example 1080\n"),
             "socks5h://socks.example:1080");
    QCOMPARE(proxy_with("ProxyType=0\nhttpsProxy=http://proxy.example 3128\n"), "");
  }

  void starting_at_login_is_switched_on_and_off() {
    const NewUser user;
    stop_starting_at_login();
    QVERIFY(!starts_at_login());
    start_at_login({"/opt/lullwork-desktop"});
    QVERIFY(starts_at_login());
    VERIFY_FAILS(start_at_login({"/opt/caf\xe9/lullwork-desktop"}), "is not plain text");
    QVERIFY(starts_at_login());
    write_file(user.entry, read_file(user.entry) + "Hidden=true\n");
    QVERIFY(!starts_at_login());
    start_at_login({"/opt/lullwork-desktop"});
    QVERIFY(starts_at_login());
    stop_starting_at_login();
    QVERIFY(!starts_at_login() && !std::filesystem::exists(user.entry));
  }

  void the_entry_starts_the_command_word_for_word() {
    REQUIRE_PROGRAMS("gio");
    const std::vector<std::string> arguments = {"--home", "Zoë 测试 @ x", "", "a\\b \"c\" 'd' $HOME `id` %u 100% ~ * ;",
                                                "two\nlines\t"};
    for (const char* const folder : {"Zoë 测试 @ $x", "50% a=b"}) {
      const NewUser user;
      const Path program = user.home.path() / folder / "program";
      const Path record = program.string() + ".words";
      make_folder(program.parent_path());
      write_script(program, "printf '%s|' \"$NOTE\" \"$@\" >\"$0.part\"\nmv \"$0.part\" \"$0.words\"");
      for (const std::string note : {"", "a b"}) {
        std::filesystem::remove(record);
        start_at_login({program, arguments, note.empty() ? Environment{} : Environment{{"NOTE", note}}});
        FixtureProcess({"gio", {"launch", user.entry.string()}, {{"NOTE", ""}}, true}).finish();
        EVENTUALLY(std::filesystem::exists(record));
        QCOMPARE(read_file(record), formatted("{}|{}|", note, joined(arguments, "|")));
      }
    }
  }
};

QTEST_GUILESS_MAIN(TestSystemSettings)
#include "test_system_settings.moc"
