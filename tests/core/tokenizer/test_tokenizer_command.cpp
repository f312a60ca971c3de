// Tests the command `lullwork tokenize`.
#include <nlohmann/json.hpp>

#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace lullwork;

namespace {

Finished tokenize(const Words& arguments, std::string_view input) {
  Running program(arguments);
  program.process().write(QByteArrayView(input).toByteArray());
  program.process().closeWriteChannel();
  return program.finish();
}

}  // namespace

class TestTokenizerCommand : public QObject {
  Q_OBJECT

 private slots:
  void the_command_takes_its_input_as_it_is() {
    const SmallTokenizer small;
    small.load();
    const std::string folder = small.folder.path().string();
    QCOMPARE(tokenize({"tokenize", folder}, "ab\r\n\xFF").json(), (Json{SmallTokenizer::ab, 13, 10, 255}));
    QCOMPARE(tokenize({"tokenize", folder, "--json"}, "").json(), Json::array());
    const std::string chat = R"({"messages": [{"role": "assistant", "content": "ab"}]})";
    const Json result = tokenize({"tokenize", folder, "--chat", "--chat-template", "chatml"}, chat).json();
    QCOMPARE(result["ids"][11], Json(SmallTokenizer::ab));
    QCOMPARE(result["scored"][10], Json(false));
    QCOMPARE(result["scored"][11], Json(true));
    QCOMPARE(tokenize({"tokenize", folder, "--chat-template", "nonsense"}, "").status, 2);
    VERIFY_CONTAINS(tokenize({"tokenize", folder, "--chat"}, "{}").err, "'messages' not found");
  }
};

QTEST_GUILESS_MAIN(TestTokenizerCommand)
#include "test_tokenizer_command.moc"
