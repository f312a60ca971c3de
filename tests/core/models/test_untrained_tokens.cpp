// Tests that a chat template avoids the tokens that a model was never trained on.
#include "tests/core/models/untrained_rows.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestUntrainedTokens : public QObject {
  Q_OBJECT

 private slots:
  void a_trained_end_token_ends_answers_in_every_template_and_is_saved_so() {
    for (const char* const name : {"chatml", "qwen3", "llama3", "llama3.1", "plain"}) {
      // Some bases call the untrained token their end token too.
      for (const char* const named_end : {"<|endoftext|>", "<|im_end|>"}) {
        SmallTokenizer small;
        for (const char* const token : {"<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"}) small.add(token);
        small.config["eos_token"] = named_end;
        const Tokenizer tokenizer = saved_and_read(adjusted(small.load(name), SmallTokenizer::turn_start).tokenizer);
        QCOMPARE(scored_for(tokenizer, "ab").back(), SmallTokenizer::end);
        QCOMPARE(tokenizer.stop_tokens().front(), SmallTokenizer::end);
      }
    }
  }

  void rows_that_nearly_agree_are_shared_and_a_chat_model_keeps_its_template() {
    const Tokenizer tokenizer = SmallTokenizer().load("chatml");
    VERIFY_CONTAINS(adjusted(tokenizer, SmallTokenizer::turn_start, 1.02F).note, "never trained on <|im_end|>");
    for (const AdjustedTokenizer& kept :
         {adjusted(tokenizer, SmallTokenizer::turn_start, 1.12F), adjusted(tokenizer, SmallTokenizer::turn_end + 1)}) {
      QCOMPARE(kept.note, "");
      QCOMPARE(kept.tokenizer.content_hash(), tokenizer.content_hash());
    }
  }

  void an_adapter_is_refused_a_base_with_no_trained_end_token() {
    VERIFY_FAILS(adjusted(SmallTokenizer().load("chatml"), SmallTokenizer::end), "--method average");
  }
};

QTEST_GUILESS_MAIN(TestUntrainedTokens)
#include "test_untrained_tokens.moc"
