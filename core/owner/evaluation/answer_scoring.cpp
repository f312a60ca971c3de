#include "core/owner/evaluation/answer_scoring.h"

#include <algorithm>

#include "core/rewards/rollout_grader.h"

namespace lullwork {

AnswerMarks mark_answers(ModelRunner& runner, std::vector<Prompt> prompts, Reward& reward, int64_t max_tokens,
                         const ProgressCallback& progress) {
  constexpr size_t prompts_in_job = 512;
  const Tokenizer& tokenizer = runner.tokenizer();
  int64_t longest = 0;
  for (Prompt& prompt : prompts) {
    prompt.ids = tokenizer.prompt(prompt.record.messages);
    longest = std::max(longest, std::ssize(prompt.ids));
  }
  RolloutJob job{.model = runner.model(), .max_tokens = max_tokens, .stop = tokenizer.stop_tokens()};
  ModelShape& shape = job.model.shape;
  if (const int64_t positions = std::max(shape.context, shape.usual_positions()); longest + max_tokens > positions) {
    fail("The longest prompt has {} tokens, and the model's context of {} has no room for {} more. Lower --max-tokens.",
         with_commas(longest), with_commas(positions), with_commas(max_tokens));
  }
  shape.stated_positions = shape.positions();
  shape.context = longest + max_tokens;

  AnswerMarks marks;
  while (marks.correct.size() < prompts.size()) {
    const size_t done = marks.correct.size();
    const std::span part = std::span(prompts).subspan(done, std::min(prompts_in_job, prompts.size() - done));
    job.prompts.clear();
    for (const PromptShard& shard : write_prompts(part, 0, runner.blobs())) job.prompts.push_back(shard.prompts);
    const StoredOutput output = runner.run(job, [&](double share) {
      progress((static_cast<double>(done) + (share * static_cast<double>(part.size()))) /
               static_cast<double>(prompts.size()));
    });
    const Rollouts answers = decode_rollouts(runner.blobs().read_verified(output.blobs.at("rollouts").hash));
    for (size_t i = 0; i < part.size(); ++i) {
      const Answer answer = answer_of(answers.groups.at(i).rollouts.at(0), tokenizer, max_tokens);
      marks.correct.push_back(reward.grade(part[i].record, answer).is_correct());
      marks.cut_off += answer.is_cut_off ? 1 : 0;
    }
  }
  return marks;
}

}  // namespace lullwork
