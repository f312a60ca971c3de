#include "tests/fuzz/message_kinds.h"

#include <nlohmann/json.hpp>

#include "core/architecture/memory_plan.h"
#include "core/jobs/job_json.h"
#include "core/jobs/trainer_messages.h"
#include "core/jobs/vulkan_cards.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/admin_messages.h"
#include "core/protocol/messages/credit_messages.h"
#include "core/protocol/messages/model_offer.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/messages/peer_messages.h"
#include "core/protocol/messages/piece_messages.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/messages/volunteer_messages.h"
#include "core/protocol/mirrors.h"
#include "core/protocol/project_list.h"
#include "core/protocol/refusal.h"
#include "core/protocol/signing/key_chain.h"
#include "core/protocol/signing/nonce.h"

namespace lullwork::fuzz {
namespace {

const PublicKey& project() { return fixed_key().public_key(); }
std::string token(char digit, size_t digits = 64) { return std::string(digits, digit); }
Hash hash(char digit) { return Hash(token(digit)); }

template <class Read>
using ValueOf = std::invoke_result_t<Read, std::string_view>;
template <class Open>
using OpenedBy = std::invoke_result_t<Open, std::string_view, const PublicKey&>;

// Describes an unsigned message.
template <class Read, class Write>
MessageKind unsigned_message(const char* name, Read read, Write write, const std::vector<ValueOf<Read>>& examples) {
  MessageKind kind{.name = name, .rewritten = [=](std::string_view message) { return write(read(message)); }};
  for (const auto& example : examples) kind.examples.push_back(write(example));
  return kind;
}

// Describes a signed message, which open(envelope, project) reads and write(key, value) signs.
template <class Open, class Write>
MessageKind signed_message(const char* type, Open open, Write write, const std::vector<OpenedBy<Open>>& examples) {
  MessageKind kind = unsigned_message(
      type, [=](std::string_view envelope) { return open(envelope, project()); },
      [=](const auto& value) { return write(fixed_key(), value); }, examples);
  kind.is_signed = true;
  return kind;
}

constexpr auto by_project = [](const SigningKey& key, const auto& value) { return sign(key, value); };
constexpr auto for_project = [](const SigningKey& key, const auto& value) { return sign(key, project(), value); };
constexpr auto as_answer = [](const auto& answer) { return encode_answer(answer); };

template <class Message>
MessageKind from_volunteer(const char* type, FromVolunteer<Message> (*open)(std::string_view, const PublicKey&),
                           const std::vector<Message>& examples) {
  const auto open_message = [=](std::string_view envelope, const PublicKey& key) {
    return open(envelope, key).message;
  };
  return signed_message(type, open_message, for_project, examples);
}

ModelShape shape_of(FamilyRef family) {
  ModelShape shape{256, 64, 2, 64, 4, 128};
  shape.family = family;
  if (shape.is_mixture()) shape.mixture = {4, 2, 0.01};
  if (family != qwen3_family) return shape;
  shape.stated_key_value_heads = 2;
  shape.stated_head_width = 32;
  shape.stated_positions = 4096;
  shape.tied_head = shape.attention_bias = shape.feed_forward_bias = shape.separate_documents = true;
  shape.rope_scaling = RopeScaling{.factor = 8};
  shape.adapter = {8, 16, true};
  return shape;
}

std::vector<Job> jobs() {
  const ModelRef llama = whole_model(shape_of(llama_family), hash('a'));
  const ModelRef adapted = whole_model(shape_of(qwen3_family), hash('a'), {hash('b')});
  ModelRef blended = llama;
  blended.blend = {{MergeMethod::ties}, {hash('e')}, 1, {{{0.5, 0.5}}, {{-1, 1}}}, {{0, 1}, {0, 0}}};
  ModelRef routed = adapted;
  routed.routing = {hash('e'), {hash('a'), hash('f')}};
  const Rows rows = {{hash('c'), 0, 6}, {hash('d'), 10, 2}};
  return {TrainJob{.model = llama, .rows = rows, .seed = 1, .rate_scales = {0.5, 1}},
          TrainJob{.model = adapted, .trainable = {"model.layers.1."}, .rows = rows, .rate_scales = {1}},
          EvaluateJob{whole_model(shape_of(gpt2_family), hash('a')), rows},
          AggregateJob{hash('a'), hash('b'), hash('c'), {{hash('d'), 512}}, 0.8, 0.6},
          GenerateJob{llama, {1, 2}, 20, 0.7, 1, {10}},
          EvaluateJob{blended, rows},
          EvaluateJob{routed, rows},
          TrainJob{.model = llama, .rows = rows, .rate_scales = {1, 1}, .split = {3, 1}},
          TrainJob{.model = llama,
                   .rows = rows,
                   .rate_scales = {1},
                   .optimiser = {.table_rate = 0.01},
                   .delta_bits = 1,
                   .token_counts = hash('e')},
          PassJob{{llama.shape, hash('a'), {}, 0, 1}, rows, true, 8, std::nullopt, hash('e')},
          StepJob{llama.shape, {hash('a'), hash('b')}, hash('e'), hash('f'), std::nullopt, {{hash('1'), 0.5}}, rows},
          EsEvaluateJob{adapted, rows, 1, {0, 5}, 0.01, true},
          EsUpdateJob{hash('a'), {1, 0.5, {2.5, 3}}},
          MeasureJob{llama.shape, 1, stage_partition(1, 2)},
          MergeJob{blended},
          InspectJob{whole_model(shape_of(mixtral_family), hash('a')), rows},
          MeasureJob{shape_of(qwen2_family)}};
}

// Parses a job, and also computes what a volunteer or a server derives from a job before running it.
Job read_job(std::string_view text) {
  Job job = job_from_json(parse_json_object(text, "job"));
  require_success("An accepted job can be sized.", [&] {
    const auto* train = std::get_if<TrainJob>(&job);
    if (train == nullptr) return;
    require(expected_output(job).blob_sizes.at("delta") > 0 && pass_bytes(train->model.shape, {}, 4) > 0,
            "A job's sizes are positive.");
  });
  require(job_from_json(job_to_json(job)) == job, "A job comes back as it was written.");
  return job;
}

std::vector<Unit> units() {
  std::vector<Unit> all;
  for (const Job& job : jobs()) {
    Unit unit{.id = 7, .epoch = 1, .volunteer = project(), .round = 3, .tokens = 512, .lease_seconds = 60, .job = job};
    for (const Hash& input : input_blobs(job)) unit.inputs.push_back({input, 1000});
    unit.lines = {{"expert-1", {hash('a'), 1000}, {}, {{hash('b'), hash('a'), {hash('c'), 100}}}}};
    all.push_back(std::move(unit));
  }
  return all;
}

Manifest manifest() {
  const BlobRef blob{hash('a'), 1000};
  return {.epoch = 1,
          .sequence = 2,
          .name = "Zoë 测试",
          .model = shape_of(qwen3_family),
          .lines = {{"main", blob, {blob}, {{hash('b'), hash('a'), blob}}}},
          .hub = HubSource{"owner/model-1.0", token('c', 40), {{"model.safetensors", blob}}, hash('d')},
          .mirrors = {"https://example.org/blobs"},
          .store = "https://store.example",
          .partition = {{"model.layers.1."}},
          .splits_units = true,
          .random_start = RandomStart{hash('b'), 7, 0.02},
          .has_drafts = true,
          .allows_peers = true};
}

ProjectStatus status() {
  return {.name = "Demo",
          .method = "average",
          .state = ProjectState::training,
          .round = 2,
          .curve = {{1, 512, 3.5}, {2, 1024, 2.25}},
          .about = {"Zoë", "Two\nlines", "MIT"},
          .sample = "To be",
          .experts = {{{"río", "otter"}, 512, 1024, true, 3.5, 2.5}},
          .contenders = {{ContenderRole::winner, "The merge", 2}, {ContenderRole::parent, "Zoë", 3}},
          .problem = "Training has diverged.",
          .best = LossPoint{2, 1024, 2.25},
          .full = LossPoint{2, 1024, 2.5}};
}

ModelOffer model_offer() {
  const BlobRef blob{hash('a'), 1000};
  return {.name = "Zoë",
          .shape = shape_of(qwen3_family),
          .weights = {blob, blob},
          .router = blob,
          .base = {blob},
          .first_weights = blob,
          .tokenizer = blob,
          .tokenizer_config = "{}",
          .frame = ChatFrame{"Q: ", "S: ", "\n", "A: "}};
}

MessageKind project_lists() {
  return signed_message("directory",
                        [](std::string_view envelope, const PublicKey&) { return open_project_list(envelope); },
                        by_project, {{"Ours", 1000, {{{"https://poems.example", project()}, status()}}}});
}

MessageKind list_addresses() {
  const auto write = [](const ListAddress& address) {
    return address.url + (address.key.empty() ? "" : "#key=" + address.key.hex());
  };
  return unsigned_message("list_address", parse_list_address, write,
                          {{"https://owls.example/projects.json", project()}});
}

std::vector<SignedAdminCommand> admin_commands() {
  const std::vector<AdminCommand> all = {admin::GetControls{},
                                         admin::SetPaused{true, "Moving"},
                                         admin::Extend{1000},
                                         admin::SetAdmission{true},
                                         admin::AddInvite{hash('a'), {"Club", 3600, 5}},
                                         admin::RevokeInvite{1},
                                         admin::ListInvites{1},
                                         admin::SetBanned{"ab12", true},
                                         admin::SetReferee{"ab12", true},
                                         admin::ListAudits{1, "ab12"},
                                         admin::RollBack{4},
                                         admin::SetNameHidden{"ab12", true},
                                         admin::ListVolunteers{PublicKey("ab12")}};
  std::vector<SignedAdminCommand> sent;
  sent.reserve(all.size());
  for (const AdminCommand& command : all)
    sent.push_back({.challenge = token('b'), .nonce = token('c'), .command = command});
  return sent;
}

MessageKind admin_results() {
  const AdminResult example{
      .controls = {.state = ProjectState::training, .kept_rounds = {0, 4}, .undone_rounds = {5}},
      .invites = {{1, "Club", 100, 200, 5, 1, InviteState::valid}},
      .volunteers = {{.key = project(), .name = "Zoë", .team = "Owls", .invite = 1, .standing = Standing::trusted}},
      .audits = {{1, 100, "doubted", project(), 7, 3, 512, "It is a copy."}}};
  return signed_message(
      "outcome",
      [](std::string_view envelope, const PublicKey& key) { return open_admin_result(envelope, key, token('c')); },
      [](const SigningKey& key, const AdminResult& result) { return sign(key, token('c'), result); }, {example});
}

FromVolunteer<Result> open_and_hash_result(std::string_view envelope, const PublicKey& key) {
  FromVolunteer<Result> result = open_result(envelope, key);
  require_success("An accepted result has a hash.", [&] { result_hash(envelope); });
  return result;
}

Refusal read_refusal(std::string_view body) { return decode_refusal(400, body); }
bool read_joined(std::string_view body) {
  decode_joined(body);
  return true;
}
std::string write_job(const Job& job) { return to_text(job_to_json(job)); }
double read_pace(std::string_view line) { return decode_pace(line).value_or(1); }

// A nonce is new each time, so only the envelope that it wraps can survive a round trip.
MessageKind nonces() {
  const std::string envelope = sign(fixed_key(), project(), Release{"cpu"});
  return {.name = "stamp",
          .rewritten = [](std::string_view body) { return open_nonce(body).envelope; },
          .examples = {with_nonce(fixed_key(), envelope, token('a', 2 * nonce_token_bytes))}};
}

MessageKind read_authorizations() {
  const std::string example =
      read_authorization(fixed_key(), project(), "/v1/manifest", token('a', 2 * nonce_token_bytes));
  const auto rewritten = [](std::string_view header) {
    if (!open_read_authorization(header, project(), "/v1/manifest")) fail("The header is of another scheme.");
    return std::string(header);
  };
  return {.name = "read_stamp", .rewritten = rewritten, .examples = {example}};
}

MessageKind key_chains() {
  const PublicKey next = SigningKey(std::string(32, 'n')).public_key();
  return unsigned_message("succession", [](std::string_view body) { return decode_key_chain(body, project()); },
                          encode_key_chain,
                          {{{project(), next}, {sign_envelope(fixed_key(), "successor", project(), {{"key", next}})}}});
}

std::string listed(const std::vector<std::string>& mirrors) {
  std::string list;
  for (const std::string& mirror : mirrors) list += mirror + " ";
  return list;
}

std::vector<MessageKind> trainer_messages() {
  return {
      unsigned_message("job", read_job, write_job, jobs()),
      unsigned_message("trainer_request", decode_request, encode_request,
                       {{jobs().front(), {{hash('a'), "blobs/a"}}, "out", CheckpointConfig{"checkpoint", 1e6}}}),
      unsigned_message("trainer_pace", read_pace, encode_pace, {0.5}),
      unsigned_message("trainer_event", decode_event, encode_event,
                       {TrainerReady{"cpu", "fp32"}, TrainerProgress{1, 2},
                        TrainerDone{{"delta"}, {{"loss", 2.5}}, {1, 2}}, TrainerFailed{"Out of memory."}}),
      unsigned_message("vulkan_cards", decode_vulkan_cards, encode_vulkan_cards,
                       {std::vector{VulkanCard{.name = "A card", .uuid = token('a', 32), .memory_bytes = 1 << 30}}}),
  };
}

// A new message needs a row here, or in trainer_messages().
std::vector<MessageKind> table() {
  const LeaderboardEntry entry{1, "Zoë 测试", "Owls", 512};
  const Receipt receipt{7, project(), hash('a'), 512, CreditState::earned};
  const PeerAddress peer{"192.0.2.7", {7356, project(), token('a', 2 * peer_token_bytes)}};
  const std::string signed_manifest = sign_manifest(fixed_key(), manifest());
  std::vector<MessageKind> kinds = {
      from_volunteer("lease", open_lease_request, {{"cuda:0", 1000, 5}, {"cuda:0", 1000, 5, 4000, {600, 400}}}),
      from_volunteer("progress", open_progress_report, {{7, 100}}),
      from_volunteer("release", open_release, {{"cpu"}, {"cpu", "The loss is not finite.", true}}),
      from_volunteer("result", open_and_hash_result, {{7, {{"delta", {hash('a'), 1000}}}, {{"loss", 2.5}}}}),
      from_volunteer("profile", open_profile, {{"Zoë 测试", "The\u200Dowls 🦉", 2}}),
      from_volunteer("peers", open_peers_request, {{}, {peer.access}}),
      unsigned_message("peers_answer", decode_peers_answer, as_answer, {{{peer}, OfferOutcome::accepted}}),
      unsigned_message("piece_query", decode_piece_query, encode_piece_query, {{hash('a'), {{3, hash('b')}}}}),
      unsigned_message("piece_list", decode_piece_list, as_answer,
                       {{}, {hash('a'), 100'000, 1, {{hash('b'), "https://store.example/a"}}, hash('c')}}),
      from_volunteer("join", open_join, {{token('a', 32)}}),
      signed_message("manifest", open_manifest, sign_manifest, {manifest()}),
      signed_message("status", open_status, sign_status, {status(), public_part_of({.invite_only = true})}),
      signed_message("model", open_model_offer, by_project, {model_offer()}),
      project_lists(),
      list_addresses(),
      signed_message("unit", open_unit, by_project, units()),
      signed_message("receipt", open_receipt, by_project, {receipt}),
      signed_message("leaderboard", open_leaderboard, by_project, {{1, 1, {entry}, {entry}, entry, entry}}),
      signed_message("challenge", open_challenge, sign_challenge, {token('a')}),
      signed_message("order", open_admin_command, for_project, admin_commands()),
      signed_message("verdicts", open_credit_report, by_project,
                     {{project(),
                       1,
                       Standing::quarantined,
                       "Its result is another.",
                       {{7, CreditState::voided, "It is a copy."}, {8, CreditState::earned}}}}),
      admin_results(),
      nonces(),
      read_authorizations(),
      key_chains(),
      unsigned_message("verdicts_path", parse_credit_query, [](const CreditQuery& query) { return path_of(query); },
                       {{project(), 7}}),
      unsigned_message("piece_path", parse_hash_and_index,
                       [](const HashAndIndex& piece) { return formatted("{}/{}", piece.hash, piece.index); },
                       {{hash('a'), 7}}),
      unsigned_message("mirror", parse_mirror, std::identity(), {"https://example.org:8443/blobs"}),
      unsigned_message("bucket", parse_bucket, std::identity(), {"https://store.example/poems"}),
      unsigned_message("mirrors", parse_mirrors, listed, {{"https://example.org/blobs", "https://[::1]:1"}}),
      unsigned_message(
          "lease_answer", decode_lease_answer, as_answer,
          {{.manifest = signed_manifest, .unit = sign(fixed_key(), units().front())},
           {.manifest = signed_manifest, .reason = "Not now", .paused = true, .refusal = RefusalCode::banned}}),
      unsigned_message("result_answer", decode_result_answer, as_answer,
                       {{.receipt = sign(fixed_key(), receipt)},
                        {.uploads = {{"delta", "/v1/a"}},
                         .received = {{"delta", 10}},
                         .pieces = {{"delta", {{"https://store.example/a?b", 10, 990}}}}}}),
      unsigned_message("blob_address", decode_blob_address, as_answer,
                       {{"https://store.example/a?b"}, {.coming = true}}),
      unsigned_message("profile_answer", decode_profile_answer, as_answer, {{true, 2}}),
      unsigned_message("lease_held", decode_lease_held, encode_lease_held, {true}),
      unsigned_message("joined", read_joined, [](bool) { return encode_joined(); }, {true}),
      unsigned_message("refusal", read_refusal, encode_refusal, {{RefusalCode::not_found, "There is no such unit."}}),
      unsigned_message("invite", parse_invite, std::mem_fn(&Invite::link),
                       {{"https://example.org:8443", project()}, {"https://[::1]:1", project(), token('a', 32)}}),
      unsigned_message("origin", parse_origin, std::identity(), {"https://example.org:8443"}),
  };
  std::ranges::move(trainer_messages(), std::back_inserter(kinds));
  return kinds;
}

}  // namespace

const std::vector<MessageKind>& message_kinds() {
  static const std::vector<MessageKind> kinds = table();
  return kinds;
}

const SigningKey& fixed_key() {
  static const SigningKey key(std::string(32, 'k'));
  return key;
}

}  // namespace lullwork::fuzz
