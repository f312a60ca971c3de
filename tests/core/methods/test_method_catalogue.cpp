// Tests the catalogue of methods, and what every MethodSpec must provide.
#include "core/methods/catalogue.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestMethodCatalogue : public QObject {
  Q_OBJECT

 private slots:
  void every_method_has_a_summary_and_settings_under_its_own_name() {
    QCOMPARE(all_methods().front()->name(), default_method()->name());
    for (AnyMethodSpec& method : all_methods()) {
      QCOMPARE(find_method(method->name())->summary(), method->summary());
      QVERIFY(!method->summary().empty());
      for (const Setting& setting : method->settings()) QVERIFY(setting.key().starts_with(method->name() + "."));
    }
  }

  void a_copy_of_a_spec_has_settings_of_its_own() {
    const auto parts = [](AnyMethodSpec& spec) { return find_setting(spec->settings(), "slices.parts"); };
    AnyMethodSpec original = find_method("slices");
    parts(original).set_from_text("7");
    AnyMethodSpec copy = original;
    parts(original).set_from_text("9");
    AnyMethodSpec fresh = find_method("slices");
    QCOMPARE(parts(copy).text(), "7");
    QCOMPARE(parts(fresh).text(), "4");
  }

  void a_name_that_is_unknown_or_taken_is_refused() {
    VERIFY_FAILS(find_method("magic"), "Choose one of: async, average, dpo, es,");
    VERIFY_FAILS(register_method(default_method()), "already a method named average");
  }
};

QTEST_GUILESS_MAIN(TestMethodCatalogue)
#include "test_method_catalogue.moc"
