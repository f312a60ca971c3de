// Reads an owner's files as prompts, each with the reference answer that it may have, and stores them in shards.
#pragma once

#include "core/corpus/corpus_report.h"
#include "core/corpus/corpus_source.h"
#include "core/jobs/rows.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

// Prompts are held in memory until they are stored.
constexpr int64_t max_prompts = 2'000'000;

struct PromptRecord {
  // The last message is the user's.
  Conversation messages;
  // The reference is empty if the data gives no answer.
  std::string reference;
};

struct Prompt {
  PromptRecord record;
  std::vector<uint32_t> ids;
};

struct PromptOptions {
  // A longer prompt is dropped. Zero sets no limit.
  int64_t max_tokens = 0;
  // If true, a prompt without a reference answer is dropped.
  bool needs_reference = false;
  // If true, a tenth of the prompts is held out, unless the owner or the data set has chosen some.
  bool holds_out = false;
  // Only about this many bytes of text are read, from the first files.
  int64_t sample_bytes = INT64_MAX;
};

struct PromptSet {
  std::vector<Prompt> training;
  std::vector<Prompt> held_out;
  CorpusReport report;
  // This is the share of the data that was read.
  double fraction_read = 1;
  // This counts the tokens that would have been held out if the model had not been trained on them before.
  int64_t tokens_trained_before = 0;
};

// A conversation's last answer becomes its reference. Each line of a plain text file is a prompt, and so is each text
// in a table or in JSON. A prompt that occurs again is dropped. Throws an Error if no prompt is kept.
PromptSet read_prompts(CorpusSource source, const PromptOptions& options, const ProgressObserver& observer = {});

// Volunteers get the shard, which holds only the prompts' tokens. The records stay with the owner.
struct PromptShard {
  RowRange prompts;
  Hash records;
};

// `origin` keeps the shards of different sets apart.
std::vector<PromptShard> write_prompts(std::span<const Prompt> prompts, int64_t origin, const BlobFolder& blobs,
                                       const ProgressObserver& observer = {});
// Reads a blob of records, which has one line of JSON for each prompt after a line with the format's version.
std::vector<PromptRecord> decode_prompt_records(std::string_view bytes);

}  // namespace lullwork
