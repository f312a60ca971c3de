#include "core/owner/models/export_answers.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/models/export/staged_file.h"
#include "core/rewards/rollout_grader.h"

namespace lullwork {
namespace {

class AnswerWriter {
 public:
  AnswerWriter(const ProjectFolder& project, const Path& target, const AnswerFilter& filter)
      : project_(project),
        filter_(filter),
        tokenizer_(Tokenizer::from_folder(ProjectFolder::tokenizer_in(project.path()))),
        file_(target) {}

  // Groups are stored in the order in which they were verified, so each waits here for those before it.
  void add(RolloutGroup group) {
    waiting_[group.number] = std::move(group);
    while (waiting_.contains(next_number_)) write(waiting_.extract(next_number_++).mapped());
  }

  ExportedAnswers finish() {
    for (const auto& [number, group] : waiting_) write(group);
    if (counts_.written > 0) file_.commit();
    return counts_;
  }

 private:
  // The numbers must not fall from one call to the next.
  const PromptRecord& record_of(int64_t number) {
    const PreparedData& data = project_.data();
    while (number >= first_record_ + std::ssize(records_)) {
      first_record_ += std::ssize(records_);
      records_ = decode_prompt_records(
          read_file(project_.verified_blob(data.prompt_records.at(data.training.at(next_shard_++).shard))));
    }
    return records_.at(number - first_record_);
  }

  void write(const RolloutGroup& group) {
    const ProjectSettings& settings = project_.settings();
    std::set<std::string> seen;
    for (const Rollout& rollout : group.rollouts) {
      const Answer answer = answer_of(rollout, tokenizer_, settings.method->preparation().answer_tokens);
      const std::string text(trimmed(answer.text));
      if (answer.is_cut_off) {
        ++counts_.cut_off;
      } else if (text.empty()) {
        ++counts_.empty;
      } else if (filter_.min_reward && rollout.reward < static_cast<float>(*filter_.min_reward)) {
        ++counts_.below_min_reward;
      } else if (!seen.insert(text).second && !filter_.keeps_duplicates) {
        ++counts_.duplicates;
      } else {
        Conversation messages = record_of(group.number).messages;
        messages.push_back({"assistant", text});
        Json more;
        // A reward is stored in fp32, whose last digits would only be noise.
        if (!settings.reward.rules.empty()) more["reward"] = std::round(rollout.reward * 1e6) / 1e6;
        file_.write(conversation_to_json(messages, more) + "\n");
        ++counts_.written;
      }
    }
  }

  const ProjectFolder& project_;
  AnswerFilter filter_;
  Tokenizer tokenizer_;
  StagedFile file_;
  std::map<int64_t, RolloutGroup> waiting_;
  int64_t next_number_ = 0;
  // These are the records of one shard, whose first prompt has the number `first_record_`.
  std::vector<PromptRecord> records_;
  int64_t first_record_ = 0;
  size_t next_shard_ = 0;
  ExportedAnswers counts_;
};

void check_request(const ProjectFolder& project, const Path& target, const AnswerFilter& filter) {
  if (!project.stores_answers())
    fail<UsageError>("The method {} trains a model, and stores no answers.", project.settings().method->name());
  if (filter.min_reward && project.settings().reward.rules.empty())
    fail<UsageError>("The project has no reward, so --min-reward cannot choose by it.");
  if (!target.has_filename() || std::filesystem::exists(target))
    fail("{} is taken. Name a new file, such as answers.jsonl.", target.string());
}

}  // namespace

ExportedAnswers export_answers(const ProjectFolder& project, const Path& target, const AnswerFilter& filter,
                               const std::stop_token& stop) {
  check_request(project, target, filter);
  const auto stored = [&] {
    return project.make_method()->stored_answers(Ledger(project.ledger_file()).project().read().method_state);
  };
  make_folder(std::filesystem::absolute(target).parent_path());
  const BlobFolder blobs = ProjectFolder::blobs_in(project.path());
  int64_t damaged_files = 0;
  const auto read = [&](const Hash& hash) {
    try {
      return blobs.read_verified(hash);
    } catch (const DamagedBlob&) {
      if (std::ranges::count(stored(), hash) == 0) fail("The server moved answers while they were read. Export again.");
      if (!filter.skips_damaged_files) throw;
      ++damaged_files;
      return std::string();
    }
  };
  // A running server joins the newest blobs into a pack and deletes them, so those are read first.
  const std::vector<Hash> hashes = stored();
  std::map<Hash, std::string> newest;
  for (int64_t bytes = 0, i = std::ssize(hashes) - 1; i >= 0 && bytes < 100'000'000; --i)
    bytes += std::ssize(newest[hashes[i]] = read(hashes[i]));
  if (hashes.empty())
    fail("The project has no answers yet. Let volunteers write some, with lullwork serve or lullwork rehearse.");

  AnswerWriter writer(project, target, filter);
  for (const Hash& hash : hashes) {
    if (stop.stop_requested()) throw Stopped();
    const std::string bytes = newest.contains(hash) ? std::move(newest.at(hash)) : read(hash);
    if (bytes.empty()) continue;
    for (RolloutGroup& group : decode_rollouts(bytes).groups) writer.add(std::move(group));
  }
  ExportedAnswers counts = writer.finish();
  counts.damaged_files = damaged_files;
  if (counts.written == 0 && damaged_files > 0) fail("The project's files of answers are damaged. Restore a backup.");
  if (counts.written == 0) {
    fail("No answer is left to write: {} were cut off at the limit, {} are empty, and {} lie below the least reward.",
         with_commas(counts.cut_off), with_commas(counts.empty), with_commas(counts.below_min_reward));
  }
  return counts;
}

}  // namespace lullwork
