#include "core/owner/evaluation/choice_scoring.h"

#include <algorithm>

#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

// Several short documents share a row of this length.
constexpr int64_t packed_row_tokens = 256;

// The choice's tokens are those that the whole text has beyond the number that the question has by itself.
std::vector<Token> choice_document(const Tokenizer& tokenizer, std::string question, std::string choice, bool as_chat) {
  if (as_chat) {
    question = tokenizer.conversation_text({{"user", question}}, true);
  } else {
    choice.insert(0, " ");
  }
  // A tokenizer joins a space to the word that follows it.
  const size_t end = question.find_last_not_of(" \t\n\r\f\v") + 1;
  choice.insert(0, question.substr(end));
  question.resize(end);
  std::vector<uint32_t> context = tokenizer.encode(question);
  std::vector<uint32_t> continuation = tokenizer.encode(question + choice);
  if (continuation.size() > context.size()) {
    continuation.erase(continuation.begin(), continuation.begin() + std::ssize(context));
  } else {
    continuation = tokenizer.encode(choice);
  }
  const std::optional<uint32_t> start = tokenizer.start_token();
  if (context.empty()) context = tokenizer.prompt("");
  if (start && context.front() != *start) context.insert(context.begin(), *start);

  std::vector<Token> document;
  document.reserve(context.size() + continuation.size());
  for (const uint32_t id : context) document.push_back({id});
  for (const uint32_t id : continuation) document.push_back({id, false, true});
  return document;
}

// A document that is too long for the model loses its beginning.
void fit_document(std::vector<Token>& document, int64_t row_length, const Record& question) {
  document.erase(document.begin(), document.end() - std::min(std::ssize(document), row_length));
  if (document.front().scored) {
    fail("A choice of the question on line {} is longer than the model's context of {} tokens.", question.line,
         with_commas(row_length - 1));
  }
  document.front().starts_document = true;
}

Rows write_documents(const std::vector<std::vector<Token>>& documents, const ModelShape& shape,
                     const BlobFolder& blobs) {
  Rows rows;
  Shard shard{shape.context + 1};
  const auto end_row = [&] {
    while (std::ssize(shard.tokens) % shard.row_length != 0) shard.tokens.push_back({0, true, false});
  };
  const auto end_shard = [&] {
    end_row();
    rows.push_back({blobs.add(encode_shard(shard)).hash, 0, shard.rows()});
    shard.tokens.clear();
  };
  for (const std::vector<Token>& document : documents) {
    if ((std::ssize(shard.tokens) % shard.row_length) + std::ssize(document) > shard.row_length) end_row();
    if (shard.rows() == max_shard_rows(shard.row_length, shape.vocabulary)) end_shard();
    shard.tokens.insert(shard.tokens.end(), document.begin(), document.end());
  }
  end_shard();
  return rows;
}

double character_count(std::string_view text) {
  return static_cast<double>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

ChoiceMarks mark_choices(ModelRunner& runner, const std::vector<Record>& questions, bool as_chat,
                         const ProgressCallback& progress) {
  EvaluateJob job{.model = runner.model(), .lists_losses = true};
  ModelShape& shape = job.model.shape;
  const int64_t positions = std::max(shape.context, shape.usual_positions());
  shape.stated_positions = shape.positions();
  shape.separate_documents = true;
  shape.context = std::min(positions, packed_row_tokens);
  std::vector<std::vector<Token>> documents;
  for (const Record& question : questions) {
    for (const std::string& choice : question.choices) {
      fit_document(documents.emplace_back(choice_document(runner.tokenizer(), question.text, choice, as_chat)),
                   positions + 1, question);
      shape.context = std::max(shape.context, std::ssize(documents.back()) - 1);
    }
  }
  job.rows = write_documents(documents, shape, runner.blobs());
  const StoredOutput output = runner.run(job, progress);
  if (!output.scores.contains("loss")) fail("The loss is not finite: the model has diverged.");
  const TensorSet losses = decode_safetensors(runner.blobs().read_verified(output.blobs.at("losses").hash));

  ChoiceMarks marks;
  for (size_t next = 0; const Record& question : questions) {
    std::vector<double> whole;
    std::vector<double> normalised;
    for (const std::string& choice : question.choices) {
      whole.push_back(losses.at("losses").values.at(next++));
      normalised.push_back(whole.back() / character_count(choice));
    }
    const auto is_correct = [&](const std::vector<double>& of_choices) {
      return std::cmp_equal(std::ranges::min_element(of_choices) - of_choices.begin(), question.correct_choice);
    };
    marks.by_likelihood.push_back(is_correct(whole));
    marks.by_normalised_likelihood.push_back(is_correct(normalised));
  }
  return marks;
}

}  // namespace lullwork
