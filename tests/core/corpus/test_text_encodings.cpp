// Tests that every text encoding and kind of line ending gives the same text, and that invalid bytes are reported.
#include "core/corpus/text_encoding.h"
#include "core/tokenizer/characters.h"
#include "tests/core/corpus/reading.h"
#include "tests/support/checks.h"

using namespace lullwork;
using namespace std::string_literals;

namespace {

std::string as_utf16(const std::string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : QString::fromStdString(text).toStdU16String()) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

std::string decoded(const std::string& bytes) { return decode_text(bytes).value_or("(not text)"); }

}  // namespace

class TestTextEncodings : public QObject {
  Q_OBJECT

 private slots:
  void however_text_was_saved_it_reads_the_same();
  void damage_is_reported_by_place();
  void encodings_give_the_same_records();
  void an_encoding_is_detected_and_named();
  void utf8_with_one_rare_letter_is_still_utf8();
  void a_stray_byte_is_reported_by_line();
};

// moc cannot read raw strings.
#ifndef Q_MOC_RUN

void TestTextEncodings::however_text_was_saved_it_reads_the_same() {
  const std::string clean = "Zoë’s\nend\n";
  QCOMPARE(decoded(clean), clean);
  QCOMPARE(decoded("\xEF\xBB\xBFZoë’s\r\nend\r\n"), clean);
  QCOMPARE(decoded("Zoë’s\rend\r"), clean);
  QCOMPARE(decoded("name = \"Zoë\""), "name = \"Zoë\"");
  QCOMPARE(decoded("\xFF\xFEZ\0\xEB\0\r\0\n\0\x3C\xD8\xAE\xDF"s), "Zë\n🎮");
  QCOMPARE(decoded("\xFE\xFF\0Z\0\xEB"s), "Zë");
  QCOMPARE(decoded("PK\3\4\0\0"s), "(not text)");
}

void TestTextEncodings::damage_is_reported_by_place() {
  VERIFY_FAILS(decoded("Zoë\n" + std::string(9000, ' ') + "\nbad \xFF here"), "Line 3 holds the byte 0xFF");
  VERIFY_FAILS(decoded("\xFF\xFE\x3C\xD8"), "bytes that are not UTF-16");
}

void TestTextEncodings::encodings_give_the_same_records() {
  const std::string mark = "\xEF\xBB\xBF";
  for (const std::string& clean :
       {"Zoë’s\nend\n"s, raw_text_line("Zoë’s") + raw_text_line("end"), "id,text\n1,\"Zoë’s\nend\"\n"s}) {
    const std::string windows = with_all_replaced(clean, "\n", "\r\n");
    for (const std::string& file : {mark + clean, windows, with_all_replaced(clean, "\n", "\r"),
                                    "\xFF\xFE" + as_utf16(windows, false), "\xFE\xFF" + as_utf16(clean, true),
                                    formatted("{}{}", mark, with_all_replaced(clean, "\n", formatted("\n{}", mark)))}) {
      QCOMPARE(read_as(file), read_as(clean));
    }
    for (const auto& [encoding, file] : {std::pair("windows-1252", with_all_replaced(windows, "ë’", "\xEB\x92")),
                                         {"UTF-16LE", as_utf16(clean, false)},
                                         {"UTF-16BE", as_utf16(clean, true)}}) {
      QCOMPARE(records_in_bytes(file, "data", true, {.encoding = encoding}).summary(), read_as(clean));
    }
    VERIFY_FAILS(read_as(as_utf16(clean, false)), "--encoding");
  }
  QCOMPARE(read_as(formatted("{0}{1}{0}{1}", mark, R"({"text": "a"})")), "a | a");

  // Lines of 11 bytes and 9 UTF-16 units put each kind of character astride some block's edge.
  const std::string clean = repeated("a🎮bëc\n", 300'000);
  const std::string windows = with_all_replaced(clean, "\n", "\r\n");
  QVERIFY(rejoined(records_in_bytes(windows + windows)) == clean + clean);
  QVERIFY(rejoined(records_in_bytes("\xFF\xFE" + as_utf16(with_all_replaced(windows, "c", "cc"), false))) ==
          with_all_replaced(clean, "c", "cc"));
}

void TestTextEncodings::an_encoding_is_detected_and_named() {
  const std::string polish = "Mały kot śpi na łóżku, a żółty pies goni piłkę po łące, gdy świeci słońce.\n";
  const std::string windows_1250 =
      "Ma\xB3y kot \x9Cpi na \xB3\xF3\xBFku, a \xBF\xF3\xB3ty pies goni pi\xB3k\xEA po \xB3\xB9"
      "ce, gdy \x9Cwieci s\xB3o\xF1"
      "ce.\n";
  // The first accent may come anywhere, also at the edge of a block.
  for (const size_t lines : {0U, 43'690U, 100'000U}) {
    const std::string plain = repeated("plain\n", lines);
    const ReadResult result = records_in_bytes(plain + repeated(windows_1250, 3));
    QVERIFY(rejoined(result) == plain + repeated(polish, 3));
    QCOMPARE(result.notes.at(0).name, "windows-1250");
    VERIFY_CONTAINS(result.notes.at(0).example, "Mały kot śpi");
  }
  QCOMPARE(
      read_as("\xCF\xF0\xE8\xE2\xE5\xF2, \xEA\xE0\xEA \xF2\xE2\xEE\xE8 \xE4\xE5\xEB\xE0 \xF1\xE5\xE3\xEE\xE4\xED\xFF"),
      "Привет, как твои дела сегодня");
  VERIFY_FAILS(records_in_bytes("fine\n\x81", "data", true, {.encoding = "WINDOWS-1252"}),
               "Line 2 holds bytes that are not WINDOWS-1252");
  VERIFY_FAILS(ReadOptions().set_encoding("klingon"), "cannot read the encoding \"klingon\"");
  VERIFY_FAILS(read_as("xq \x81\x8D zk\n"),
               "encoding cannot be detected. Name the file's encoding with --encoding NAME");
  // Without a byte from 0x80 to 0x9F, 0xB9 could be the ą of Windows-1250 or the š of ISO-8859-2.
  const std::string ambiguous = with_all_replaced(windows_1250, "\x9C", "s");
  VERIFY_FAILS(read_as(repeated(ambiguous, 3)), "encoding cannot be detected");
  QCOMPARE(records_in_bytes(ambiguous, "data", true, {.encoding = "windows-1250"}).summary(),
           with_all_replaced(polish, "ś", "s"));
  // Word and Excel save English so, and the first curly quote may come long after the first accent.
  const std::string english = repeated("It is late, and the keeper of the light is in the café by the harbour.\n", 200);
  QCOMPARE(read_as(with_all_replaced(english, "é", "\x92s")), with_all_replaced(english, "é", "’s"));
  QCOMPARE(read_as(with_all_replaced(english, "é", "\xE9") + "\x93Hi\x94"), english + "“Hi”");
}

void TestTextEncodings::utf8_with_one_rare_letter_is_still_utf8() {
  const std::string prose = repeated("It was late, and the harbour was quiet.\n", 50);
  for (char32_t code = 0xA0; code < 0x1F700; code += code < 0x180 ? 1 : 997) {
    if (code >= 0xD800 && code < 0xE000) continue;
    std::string word = "Zo";
    append_utf8(word, code);
    for (const std::string& text : {word, formatted("{0}{1} {0}", prose, word)}) {
      const ReadResult result = records_in_bytes(text);
      QCOMPARE(result.summary(), text);
      QVERIFY(result.notes.empty());
    }
  }
}

void TestTextEncodings::a_stray_byte_is_reported_by_line() {
  for (const size_t lines : {1U, 5U, 100U}) {
    const std::string early =
        repeated("It is late, and Zoë is in the house by the harbour.\n", lines) + "bad \xE9 line\n";
    VERIFY_FAILS(read_as(early), "encoding cannot be detected");
  }
  const std::string start = repeated("Zoë is here\n", 1000);
  QCOMPARE(read_as(start + "bad \xE9 line\nend\n"), start + "end\n | 1001: not UTF-8 text");
  QCOMPARE(records_in_bytes("id,text\n1,Zoë\n2,\xE9\n", "data", true, {.encoding = "UTF-8"}).summary(),
           "Zoë | 3: not UTF-8 text");
  const ReadResult result =
      records_in_bytes(raw_text_line("plain") + raw_text_line("\xFF"), "data", true, {.encoding = "utf-8"});
  QCOMPARE(result.summary(), "plain | 2: not UTF-8 text");
  QCOMPARE(result.dropped.at(0).detail, "the byte 0xFF");
}

#endif

QTEST_GUILESS_MAIN(TestTextEncodings)
#include "test_text_encodings.moc"
