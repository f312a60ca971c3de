// These tests check how each kind of setting is read, printed, limited and looked up.
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

enum class Theme : uint8_t { light, dark };
constexpr auto enum_names(Theme /*tag*/) { return std::array{"light", "dark"}; }

}  // namespace

class TestSetting : public QObject {
  Q_OBJECT

 private slots:
  void a_named_enum_is_printed_and_parsed_by_its_name() {
    QCOMPARE(formatted("{:>5}", Theme::dark), " dark");
    QCOMPARE(to_text({{"theme", Theme::dark}}), R"({"theme":"dark"})");
    QVERIFY(enum_named<Theme>("dark") == Theme::dark);
    QVERIFY(!enum_named<Theme>("Dark"));
  }

  void an_integer_may_be_typed_in_several_ways() {
    int64_t tokens = 1;
    const Setting setting = integer_setting("tokens", tokens, 1, 100'000'000'000'000, "");
    for (const char* const text : {"2000000", "2e6", "2_000_000", " 2000000.0 ", "2M", "2000k", "0.002B"}) {
      tokens = 1;
      setting.set_from_text(text);
      QCOMPARE(tokens, 2'000'000);
    }
    for (const char* const wrong : {"0", "1.5", "1e15", "nan", "inf", "", "5 tokens", "99999999999999999999"})
      VERIFY_FAILS(setting.set_from_text(wrong), "tokens must be a whole number from 1 to 100000000000000, not");
    VERIFY_FAILS(setting.set_from_json("5"), "tokens must be a whole number");
    QCOMPARE(setting.text(), "2000000");
  }

  void zero_may_stand_for_a_default() {
    int64_t celsius = 70;
    const Setting setting = integer_or_zero_setting("celsius", celsius, 40, 95, "");
    VERIFY_FAILS(setting.set_from_text("39"), "from 40 to 95, not \"39\"");
    setting.set_from_text("0");
    QCOMPARE(celsius, 0);
  }

  // A project stores this text for its fixed settings, and compares it when it is opened again.
  void a_number_is_printed_in_its_shortest_form() {
    double rate = 120;
    const Setting setting = number_setting("rate", rate, 0, 1000, "");
    QCOMPARE(setting.text(), "120");
    QVERIFY(setting.json().is_number_float() && !setting.is_text());
    setting.set_from_text("0.00001");
    QCOMPARE(setting.text(), "1e-05");
    VERIFY_FAILS(setting.set_from_text("nan"), "rate must be a number from 0 to 1000, not \"nan\".");
  }

  void a_flag_is_typed_as_a_word() {
    bool always = false;
    const Setting setting = flag_setting("always", always, "");
    setting.set_from_text(" Yes");
    QCOMPARE(setting.text(), "true");
    setting.set_from_text("off");
    QVERIFY(!always);
    VERIFY_FAILS(setting.set_from_text("maybe"), "always must be true or false.");
  }

  void text_is_one_line() {
    std::string name;
    const Setting exact = text_setting("name", name, 1, 8, "");
    exact.set_from_text(" 1\t");
    QVERIFY(name == " 1\t" && exact.is_text());
    for (const char* const wrong : {"", "123456789", "a\nb", "a\x1b", "\xFF"})
      VERIFY_FAILS(exact.set_from_text(wrong), "name must be one line of text, of 1 to 8 bytes.");
    const Setting tidy = trimmed_text_setting("name", name, 8, "");
    tidy.set_from_text(" Zoë ");
    QCOMPARE(name, "Zoë");
    VERIFY_FAILS(tidy.set_from_text("a\tb"), "one line of text");
    VERIFY_FAILS(tidy.set_from_json(5), "one line of text");
  }

  void a_list_is_typed_with_commas() {
    std::vector<std::string> games;
    const Setting setting = list_setting("games", games, 2, 16, "");
    setting.set_from_text(" doom,, Half Life ");
    QCOMPARE(setting.text(), "doom,Half Life");
    VERIFY_FAILS(setting.set_from_text("a,b,c"), "games must be a list of at most 2 items.");
    setting.set_from_text("");
    QVERIFY(games.empty());
  }

  void a_choice_ignores_letter_case() {
    Theme theme = Theme::light;
    choice_setting("theme", theme, "").set_from_text("DARK");
    QCOMPARE(theme, Theme::dark);
    std::string kind = "full";
    const Setting setting = choice_setting("kind", kind, {"full", "lora"}, "");
    setting.set_from_text("LoRA");
    VERIFY_FAILS(setting.set_from_text("half"), "kind must be one of: full, lora.");
    QCOMPARE(setting.text(), "lora");
  }

  void an_unknown_key_gets_a_suggestion() {
    int64_t number = 0;
    const std::vector<Setting> all = {integer_setting("seed", number, 0, 9, "Seeds the weights.").as_fixed(),
                                      integer_setting("recipe.warmup_steps", number, 0, 9, "")};
    const Setting seed = find_setting(all, " Seed ");
    QVERIFY(seed.key() == "seed" && seed.help() == "Seeds the weights." && seed.is_fixed() && !all[1].is_fixed());
    VERIFY_FAILS(find_setting(all, "sead"), "There is no setting \"sead\". Did you mean \"seed\"?");
    VERIFY_FAILS(find_setting(all, "warmup_steps"), "Did you mean \"recipe.warmup_steps\"?");
    VERIFY_FAILS(find_setting(all, "colour"), "The settings are: seed, recipe.warmup_steps.");
  }
};

QTEST_GUILESS_MAIN(TestSetting)
#include "test_setting.moc"
