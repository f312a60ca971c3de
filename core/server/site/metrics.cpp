#include "core/server/site/metrics.h"

#include "core/base/text/text.h"

namespace lullwork {
namespace {

std::string label_value(std::string_view text) {
  std::string value;
  for (const char letter : printable(text)) {
    if (letter == '\\' || letter == '"' || letter == '\n') value += '\\';
    value += letter == '\n' ? 'n' : letter;
  }
  return value;
}

class MetricsWriter {
 public:
  void describe(std::string_view name, std::string_view help) {
    name_ = formatted("lullwork_{}", name);
    text_ += formatted("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, name.ends_with("_total") ? "counter" : "gauge");
  }
  // Adds a sample to the metric that was described last.
  void sample(std::string_view labels, auto value) { text_ += formatted("{}{} {}\n", name_, labels, value); }
  void add(std::string_view name, std::string_view help, auto value) {
    describe(name, help);
    sample("", value);
  }
  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace

std::string render_metrics(const ProjectStatus& status, const std::vector<VolunteerRecord>& volunteers) {
  int64_t working = 0;
  int64_t pending = 0;
  for (const VolunteerRecord& volunteer : volunteers) {
    working += volunteer.at_work ? 1 : 0;
    pending += volunteer.pending_tokens;
  }
  MetricsWriter out;
  out.describe("project_info", "The project's name and method.");
  out.sample(formatted(R"({{name="{}",method="{}"}})", label_value(status.name), label_value(status.method)), 1);
  out.describe("project_state", "1 for the state that the project is in.");
  for (const ProjectState state : {ProjectState::training, ProjectState::paused, ProjectState::finished})
    out.sample(formatted(R"({{state="{}"}})", state), status.state == state ? 1 : 0);
  out.add("model_parameters", "Weights in the model.", status.parameters);
  out.add("rounds_total", "Rounds that have ended, including those that a rollback has undone.", status.rounds_ever);
  out.add("model_round", "Rounds that are in the model now.", status.round);
  out.add("planned_rounds", "Rounds in the whole project.", status.rounds);
  out.add("folded_tokens_total", "Tokens that went into the model, including those that a rollback has undone.",
          status.tokens_ever);
  out.add("model_tokens", "Tokens that are in the model now.", status.tokens);
  if (!status.withheld) out.add("diverged", "1 while training has diverged.", status.diverged ? 1 : 0);
  out.add("planned_tokens", "Tokens in the whole project.", status.target_tokens);
  out.add("credited_tokens_total", "Tokens that volunteers have earned.", status.credited_tokens);
  out.add("pending_tokens", "Tokens in units that are out or wait for their verdict.", pending);
  out.add("volunteers", "Volunteers who have earned anything.", status.volunteers);
  out.add("working_volunteers", "Volunteers who hold a unit now.", working);
  out.describe("results_total", "Results that volunteers sent.");
  out.sample(R"({outcome="accepted"})", status.accepted);
  out.sample(R"({outcome="rejected"})", status.rejected);
  out.add("received_bytes_total", "Bytes of blobs from volunteers.", status.bytes_up);
  out.add("sent_bytes_total", "Bytes of blobs to volunteers.", status.bytes_down);
  if (status.costs.round_measured)
    out.add("round_duration_seconds", "The median of the last nine rounds.", status.costs.round_seconds);
  if (const std::optional<double> loss = status.loss()) {
    out.add("held_out_loss", "The latest held-out loss, which is in nats a token unless the method is dpo.", *loss);
  }
  return out.text();
}

}  // namespace lullwork
