// Tests what the Jinja subset refuses, and its limits. tests/oracles compares its output with transformers'.
#include "core/tokenizer/jinja/interpreter.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

std::string rendered(const std::string& source) {
  return jinja::render(jinja::parse_template(source), {{"name", jinja::text_value("Zoë")}}, 0).bytes();
}

}  // namespace

class TestJinja : public QObject {
  Q_OBJECT

 private slots:
  void expressions_mean_what_they_mean_in_python() {
    QCOMPARE(rendered("{{ -7 // 2 }} {{ -7 % 3 }} {{ 1 / 2 }} {{ 2.0 }} {{ none }} {{ 1 < 2 < 2 }}"),
             "-4 2 0.5 2.0 None False");
    QCOMPARE(rendered("{{ name | length }} {{ name[::-1] }} {{ name[-1] }} {{ [name, true] }}"),
             "3 ëoZ ë ['Zoë', True]");
    QCOMPARE(rendered("{{ dict({'b': 1}, **{name: none}) | tojson }}"), "{\"b\": 1, \"Zoë\": null}");
    QCOMPARE(rendered("{{ absent }}{{ absent is defined }} {{ '' or 'b' }}"), "False b");
  }

  void a_loop_keeps_its_variables_unless_they_are_in_a_namespace() {
    QCOMPARE(rendered("{% set a = 0 %}{% set n = namespace(b=0) %}{% for i in range(3) %}{% set a = a + 1 %}"
                      "{% set n.b = n.b + 1 %}{% endfor %}{{ a }}{{ n.b }}"),
             "03");
  }

  void white_space_is_trimmed_as_transformers_has_it_trimmed() {
    QCOMPARE(rendered("a\n  {% if true %}\n b \n  {%- endif %}\n {{ 1 -}}  c\n"), "a\n b 1c");
  }

  void what_is_not_supported_is_refused_by_name_and_line() {
    for (const auto& [source, words] :
         std::vector<std::pair<std::string, std::string>>{{"{% include '/etc/passwd' %}", "include"},
                                                          {"{% import 'a' as b %}", "import"},
                                                          {"{% extends 'a' %}", "extends"},
                                                          {"{{ name | wordwrap }}", "wordwrap"},
                                                          {"{{ name.zfill(3) }}", "zfill"},
                                                          {"{{ name is sparkly }}", "sparkly"},
                                                          {"{{ lipsum() }}", "lipsum"},
                                                          {"{{ name.__class__.mro() }}", "__class__"}}) {
      VERIFY_FAILS(rendered("\n\n" + source), "Line 3: ");
      VERIFY_FAILS(rendered(source), words);
    }
  }

  void a_template_that_would_not_end_is_stopped() {
    const std::string endless = "{% for a in range(100000) %}{% for b in range(100000) %}{% endfor %}{% endfor %}";
    const std::string doubling =
        "{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s + n.s %}{% endfor %}";
    for (const std::string& source : {endless, doubling, std::string("{{ 'a' * 999999999999 }}")})
      QVERIFY_THROWS_EXCEPTION(jinja::TemplateError, rendered(source));
    VERIFY_FAILS(rendered("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), "levels deep");
    VERIFY_FAILS(rendered("{{ " + std::string(1000, '(') + "1" + std::string(1000, ')') + " }}"), "levels deep");
    VERIFY_FAILS(rendered("{% set n = namespace(l=[]) %}{% for i in range(999) %}{% set n.l = [n.l] %}{% endfor %}"),
                 "levels deep");
  }
};

QTEST_GUILESS_MAIN(TestJinja)
#include "test_jinja.moc"
