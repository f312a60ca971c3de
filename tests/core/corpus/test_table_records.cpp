// Tests that CSV and TSV give the same records however they were saved.
#include "tests/core/corpus/reading.h"
#include "tests/support/checks.h"

using namespace lullwork;
using namespace std::string_literals;

class TestTableRecords : public QObject {
  Q_OBJECT

 private slots:
  void tables_read_however_they_were_saved();
  void a_lone_column_is_text();
  void bad_rows_are_dropped();
};

void TestTableRecords::tables_read_however_they_were_saved() {
  for (const std::string file : {
           "prompt,completion\nQ,A\n\"a, \"\"b\"\";\nc\",d\n",
           "id;Prompt ; COMPLETION;\r\n1;Q;A;\r\n;;;\r\n\r\n2;\"a, \"\"b\"\";\r\nc\";d;",
           "completion\tprompt\nA\tQ\nd\t\"a, \"\"b\"\";\nc\"\n",
           "sep=:\nprompt:completion\nQ:A\n\"a, \"\"b\"\";\nc\":d\n",
           "Our questions, March,\n,\nprompt,completion\nQ,A\nprompt,completion\n\"a, \"\"b\"\";\nc\",d\n",
           "Exported today\n\"prompt\", \"completion\"\nQ, A\n\"a, \"\"b\"\";\nc\", d\n",
       }) {
    for (const std::string name : {"data", "data.csv", "data.txt"}) {
      QCOMPARE(read_as(file, name), question_and_answer + " | user: a, \"b\";\nc / assistant: d"s);
    }
  }
  QCOMPARE(read_as("id\ttext\n1\t\"Hi,\" she said, 5\" tall\n"), "\"Hi,\" she said, 5\" tall");
  QCOMPARE(records_in_bytes("Title\nid,text\n1,\"a\nb\"\n2,c\n").kept.at(1).line, 5);
}

void TestTableRecords::a_lone_column_is_text() {
  for (const std::string heading : {"text\n", "Review\n", "question\n", "My notes\n\nText\n", ""}) {
    QCOMPARE(read_as(heading + "The first one.\n\"Second, too\"\n", "a.csv"), "The first one. | Second, too");
  }
  QCOMPARE(read_as("text\none\n\"two, too\"\n", "a.tsv"), "one | two, too");
  QCOMPARE(read_as("text\nbare, commas\nstay, here\n", "a.csv"), "bare, commas | stay, here");
}

void TestTableRecords::bad_rows_are_dropped() {
  QCOMPARE(read_as("prompt,completion\nQ,A\nq,a,b\nq\nq,\"open\nQ,\"A\"\nq,\"cut", "a.csv"),
           formatted("{0} | {0} | 3: more cells than columns | 4: no answer | 5: quote that is not closed"
                     " | 7: quote that is not closed",
                     question_and_answer));
}

QTEST_GUILESS_MAIN(TestTableRecords)
#include "test_table_records.moc"
