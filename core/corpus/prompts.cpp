#include "core/corpus/prompts.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/base/error.h"
#include "core/corpus/preparing/corpus_files.h"
#include "core/corpus/preparing/report_builder.h"
#include "core/corpus/preparing/trained_rows.h"
#include "core/corpus/report_text.h"
#include "core/tensors/files/rollouts.h"

namespace lullwork {
namespace {

using namespace preparing;

constexpr int records_version = 1;
constexpr int64_t max_sampled_held_out = 2000;
// A volunteer downloads whole shards, so they are as small as their number allows.
constexpr size_t min_prompts_in_shard = 64;
constexpr size_t max_prompt_shards = 4096;

// Returns nothing unless the conversation ends with the user's message, or with one answer to it.
std::optional<PromptRecord> as_prompt(const Conversation& conversation) {
  PromptRecord record{conversation};
  if (!record.messages.empty() && record.messages.back().role == "assistant") {
    if (!record.messages.back().tool_calls.empty()) return std::nullopt;
    record.reference = record.messages.back().content;
    record.messages.pop_back();
  }
  if (record.messages.empty() || record.messages.back().role != "user") return std::nullopt;
  return record;
}

class PromptCollector {
 public:
  PromptCollector(const CorpusSource& source, const CorpusFiles& files, const PromptOptions& options,
                  const std::stop_token& stop)
      : source_(source), files_(files), options_(options), report_(source, files.all), trained_(source, stop) {}

  ChunkSink sink() {
    return {[this](const Chunk& chunk) { add(chunk); },
            [this](size_t file, const Dropped& dropped) { report_.drop(file, dropped); },
            [this](size_t file, const FileNote& note) { report_.note(file, note); }};
  }
  int64_t text_bytes_read() const { return bytes_; }

  PromptSet finish() {
    set_.report = report_.report();
    set_.report.fitting_context = longest_;
    if (options_.holds_out && !files_.owner_chose && set_.held_out.empty()) hold_out_a_sample();
    return std::move(set_);
  }

 private:
  void add(const Chunk& chunk) {
    bytes_ += text_bytes(chunk.record);
    const auto drop = [&](const char* reason, const std::string& detail = "") {
      report_.drop(chunk.file, {reason, chunk.record.line, detail});
    };
    std::optional<PromptRecord> record = as_prompt(chunk.record.messages);
    if (!record) return drop("no question at the end");
    if (options_.needs_reference && record->reference.empty()) return drop("no answer for the reward to compare with");
    std::vector<uint32_t> ids;
    try {
      ids = source_.tokenizer.prompt(record->messages);
    } catch (const UnsuitableConversation& error) {
      return drop(unsuitable_conversation, error.what());
    }
    if (options_.max_tokens > 0 && std::ssize(ids) > options_.max_tokens)
      return drop("prompt too long for the context",
                  formatted("{} tokens, where {} leave room for an answer", ids.size(), options_.max_tokens));
    RecordDigest digest;
    digest.add({.messages = record->messages});
    if (!seen_.insert(digest.value())) return drop("repeated prompt");
    if (std::ssize(set_.training) + std::ssize(set_.held_out) == max_prompts)
      fail("The data has more than {} prompts. Divide it among several projects.", with_commas(max_prompts));

    const auto tokens = static_cast<uint32_t>(ids.size());
    longest_ = std::max<int64_t>(longest_, tokens);
    ChunkInfo info{.digest = chunk.digest, .conversation = true};
    info.held_out = chunk.file < files_.held_out || (chunk.record.in_test_split && !files_.owner_chose);
    info.tokens = info.whole_tokens = tokens;
    report_.add(chunk, info);
    if (!info.held_out) digests_.emplace_back(chunk.digest, set_.training.size());
    (info.held_out ? set_.held_out : set_.training).push_back({std::move(*record), std::move(ids)});
  }

  // The lowest digests are also those that a project which trains on the same records holds out.
  void hold_out_a_sample() {
    std::ranges::sort(digests_);
    const int64_t wanted = std::min(max_sampled_held_out, std::ssize(digests_) / 10);
    for (const auto& [digest, index] : digests_) {
      if (std::ssize(set_.held_out) == wanted) break;
      Prompt& prompt = set_.training[index];
      if (!was_trained_on(prompt.record)) {
        set_.held_out.push_back(std::exchange(prompt, {}));
      } else if (digest <= digests_[wanted - 1].first) {
        set_.tokens_trained_before += std::ssize(prompt.ids);
      }
    }
    std::erase_if(set_.training, [](const Prompt& prompt) { return prompt.ids.empty(); });
  }

  bool was_trained_on(PromptRecord record) const {
    if (trained_.empty() || record.reference.empty()) return false;
    record.messages.push_back({"assistant", record.reference});
    return trained_.has_conversation(source_.tokenizer.conversation(record.messages));
  }

  const CorpusSource& source_;
  const CorpusFiles& files_;
  const PromptOptions& options_;
  ReportBuilder report_;
  TrainedRows trained_;
  DigestSet seen_;
  // Each training prompt has its record's digest here, beside its index.
  std::vector<std::pair<uint64_t, size_t>> digests_;
  PromptSet set_;
  int64_t bytes_ = 0;
  int64_t longest_ = 0;
};

}  // namespace

PromptSet read_prompts(CorpusSource source, const PromptOptions& options, const ProgressObserver& observer) {
  source.read_options.reads_prompts = true;
  source.context = 0;
  const CorpusFiles files = files_of(source);
  PromptCollector collector(source, files, options, observer.stop);
  DeduplicatingReader reader(files.all, collector.sink(), observer);
  double all_bytes = 0;
  double read_bytes = 0;
  for (size_t file = 0; file < files.all.size(); ++file) {
    const auto bytes = static_cast<double>(size_or_zero(files.all[file].path));
    all_bytes += bytes;
    // The first file of the training data is always sampled, however large the held-out files are.
    if (collector.text_bytes_read() < options.sample_bytes || file == files.held_out)
      read_bytes += bytes * reader.read(file, options.sample_bytes);
  }
  PromptSet set = collector.finish();
  if (set.training.empty()) fail("The data has no prompt to answer.\n{}", trimmed(describe_prompts(set.report)));
  set.fraction_read = read_bytes / all_bytes;
  return set;
}

std::vector<PromptShard> write_prompts(std::span<const Prompt> prompts, int64_t origin, const BlobFolder& blobs,
                                       const ProgressObserver& observer) {
  const size_t wanted = std::max(min_prompts_in_shard, (prompts.size() / max_prompt_shards) + 1);
  std::vector<PromptShard> shards;
  for (size_t next = 0; next < prompts.size();) {
    observer.progress(static_cast<double>(next) / static_cast<double>(prompts.size()));
    Rollouts shard{.origin = origin};
    std::string records = to_text({{"version", records_version}}) + "\n";
    // Half of the limit leaves room for the longest prompt that any context allows.
    for (int64_t tokens = 0; next < prompts.size() && shard.groups.size() < wanted && tokens < max_shard_bytes / 6;
         ++next) {
      const auto& [record, ids] = prompts[next];
      shard.groups.push_back({static_cast<int64_t>(next), ids});
      records += conversation_to_json(record.messages, {{"reference", record.reference}}) + "\n";
      tokens += std::ssize(ids);
    }
    shards.push_back({{blobs.add(encode_rollouts(shard)).hash, 0, std::ssize(shard.groups)}, blobs.add(records).hash});
  }
  return shards;
}

std::vector<PromptRecord> decode_prompt_records(std::string_view bytes) {
  constexpr std::string_view what = "record of a prompt";
  const auto next_line = [&] {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
    return std::string(line);
  };
  require_version(what, integer_field(parse_json_object(next_line(), what), "version"), records_version);
  std::vector<PromptRecord> records;
  while (!bytes.empty()) {
    std::istringstream line(next_line());
    std::string reference = text_field(parse_json_object(line.view(), what), "reference", SIZE_MAX);
    records.push_back({read_conversation(line).value_or(Conversation()), std::move(reference)});
  }
  return records;
}

}  // namespace lullwork
