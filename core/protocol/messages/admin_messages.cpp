#include "core/protocol/messages/admin_messages.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/text/plain_text.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/messages/volunteer_messages.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

constexpr size_t token_bytes = 32;

std::optional<int64_t> optional_field(const Json& json, const char* key, int64_t most = max_json_integer) {
  return has_field(json, key) ? std::optional(integer_field(json, key, 1, most)) : std::nullopt;
}

Json or_null(const std::optional<int64_t>& number) { return number ? Json(*number) : Json(); }

std::string note_field(const Json& json, const char* key) {
  return plain_name(text_field(json, key, max_note_bytes), max_note_bytes);
}

Json fields_of(const admin::GetControls& /*get*/) { return {{"action", "look"}}; }
Json fields_of(const admin::SetPaused& set) {
  return {{"action", "set_paused"}, {"paused", set.paused}, {"reason", set.reason}};
}
Json fields_of(const admin::Extend& extend) { return {{"action", "extend"}, {"tokens", extend.tokens}}; }
Json fields_of(const admin::SetAdmission& set) {
  return {{"action", "set_admission"}, {"invite_only", set.invite_only}};
}
Json fields_of(const admin::AddInvite& add) {
  return {{"action", "add_invite"},          {"secret_hash", add.secret_hash},
          {"label", add.terms.label},        {"seconds", or_null(add.terms.seconds)},
          {"uses", or_null(add.terms.uses)}, {"trusted", add.terms.trusted}};
}
Json fields_of(const admin::RevokeInvite& revoke) { return {{"action", "revoke_invite"}, {"id", revoke.id}}; }
Json fields_of(const admin::ListInvites& list) { return {{"action", "list_invites"}, {"after", list.after_id}}; }
Json fields_of(const admin::SetBanned& set) {
  return {{"action", "set_banned"}, {"volunteer", set.key_prefix}, {"banned", set.banned}};
}
Json fields_of(const admin::SetNameHidden& set) {
  return {{"action", "set_name_hidden"}, {"volunteer", set.key_prefix}, {"hidden", set.hidden}};
}
Json fields_of(const admin::ListVolunteers& list) { return {{"action", "list_volunteers"}, {"after", list.after_key}}; }
Json fields_of(const admin::SetReferee& set) {
  return {{"action", "set_referee"}, {"volunteer", set.key_prefix}, {"referee", set.referee}};
}
Json fields_of(const admin::ListAudits& list) {
  return {{"action", "list_audits"}, {"after", list.after_id}, {"volunteer", list.key_prefix}};
}
Json fields_of(const admin::RollBack& back) { return {{"action", "roll_back"}, {"round", back.round}}; }

Json fields_of(const admin::Finish& /*finish*/) { return {{"action", "finish"}}; }
Json fields_of(const admin::UseAddedData& /*use*/) { return {{"action", "use_added_data"}}; }

AdminCommand command_from_json(const Json& json) {
  const std::string action = text_field(json, "action");
  if (action == "look") return admin::GetControls{};
  if (action == "set_paused") return admin::SetPaused{bool_field(json, "paused"), note_field(json, "reason")};
  if (action == "extend") return admin::Extend{integer_field(json, "tokens", 1, max_project_tokens)};
  if (action == "set_admission") return admin::SetAdmission{bool_field(json, "invite_only")};
  if (action == "add_invite") {
    return admin::AddInvite{hash_field(json, "secret_hash"),
                            {note_field(json, "label"), optional_field(json, "seconds", max_invite_seconds),
                             optional_field(json, "uses", max_invite_uses), flag_field(json, "trusted")}};
  }
  if (action == "revoke_invite") return admin::RevokeInvite{integer_field(json, "id")};
  if (action == "list_invites") return admin::ListInvites{integer_field(json, "after")};
  if (action == "set_banned") return admin::SetBanned{text_field(json, "volunteer"), bool_field(json, "banned")};
  if (action == "set_name_hidden")
    return admin::SetNameHidden{text_field(json, "volunteer"), bool_field(json, "hidden")};
  if (action == "list_volunteers") return admin::ListVolunteers{PublicKey(text_field(json, "after"))};
  if (action == "set_referee") return admin::SetReferee{text_field(json, "volunteer"), bool_field(json, "referee")};
  if (action == "list_audits") return admin::ListAudits{integer_field(json, "after"), text_field(json, "volunteer")};
  if (action == "finish") return admin::Finish{};
  if (action == "use_added_data") return admin::UseAddedData{};
  if (action == "roll_back") return admin::RollBack{integer_field(json, "round")};
  fail("The server does not know the action \"{}\". Update its Lullwork.", printable(action));
}

Json invite_to_json(const InviteRecord& invite) {
  return {{"id", invite.id},
          {"label", invite.label},
          {"created", invite.created},
          {"expires", or_null(invite.expires)},
          {"max_uses", or_null(invite.max_uses)},
          {"uses", invite.uses},
          {"state", invite.state},
          {"trusted", invite.trusted}};
}

InviteRecord invite_from_json(const Json& json) {
  return {integer_field(json, "id"),
          note_field(json, "label"),
          integer_field(json, "created"),
          optional_field(json, "expires"),
          optional_field(json, "max_uses"),
          integer_field(json, "uses"),
          state_field<InviteState>(json, "state"),
          bool_field(json, "trusted")};
}

Json volunteer_to_json(const VolunteerRecord& volunteer) {
  return {{"key", volunteer.key},
          {"name", volunteer.name},
          {"team", volunteer.team},
          {"units", volunteer.units},
          {"earned_tokens", volunteer.earned_tokens},
          {"pending_tokens", volunteer.pending_tokens},
          {"banned", volunteer.banned},
          {"name_hidden", volunteer.name_hidden},
          {"invite", or_null(volunteer.invite)},
          {"standing", volunteer.standing},
          {"referee", volunteer.referee},
          {"at_work", volunteer.at_work}};
}

VolunteerRecord volunteer_from_json(const Json& json) {
  return {key_field(json, "key"),
          clean_name(text_field(json, "name")),
          clean_name(text_field(json, "team")),
          integer_field(json, "units"),
          integer_field(json, "earned_tokens"),
          integer_field(json, "pending_tokens"),
          bool_field(json, "banned"),
          bool_field(json, "name_hidden"),
          optional_field(json, "invite"),
          state_field<Standing>(json, "standing"),
          bool_field(json, "referee"),
          bool_field(json, "at_work")};
}

Json audit_entry_to_json(const AuditEntry& entry) {
  return {{"id", entry.id},     {"time", entry.time},   {"event", entry.event},   {"volunteer", entry.volunteer},
          {"unit", entry.unit}, {"round", entry.round}, {"tokens", entry.tokens}, {"detail", entry.detail}};
}

AuditEntry audit_entry_from_json(const Json& json) {
  return {integer_field(json, "id"),
          integer_field(json, "time"),
          printable(text_field(json, "event")),
          PublicKey(printable(text_field(json, "volunteer"))),
          integer_field(json, "unit"),
          integer_field(json, "round"),
          integer_field(json, "tokens"),
          printable(text_field(json, "detail", max_reason_bytes))};
}

}  // namespace

std::string random_token() { return to_hex(secure_random_bytes(token_bytes)); }

std::string sign_challenge(const SigningKey& project, const std::string& challenge) {
  return sign_envelope(project, "challenge", project.public_key(), {{"challenge", challenge}});
}

std::string open_challenge(std::string_view envelope, const PublicKey& project) {
  return hex_field(open_from_project(envelope, "challenge", project), "challenge");
}

std::string sign(const SigningKey& owner, const PublicKey& project, const SignedAdminCommand& signed_command) {
  Json json = std::visit([](const auto& any) { return fields_of(any); }, signed_command.command);
  json["challenge"] = signed_command.challenge;
  json["nonce"] = signed_command.nonce;
  return sign_envelope(owner, "order", project, std::move(json));
}

SignedAdminCommand open_admin_command(std::string_view envelope, const PublicKey& project) {
  const auto [signer, json] = open_envelope(envelope, "order", project);
  if (signer != project) throw Refusal(RefusalCode::not_the_owner, "Only the project's own key may administer it.");
  return {hex_field(json, "challenge"), hex_field(json, "nonce"), command_from_json(json)};
}

std::string sign(const SigningKey& project, const std::string& nonce, const AdminResult& result) {
  const ProjectControls& controls = result.controls;
  Json json = {{"nonce", nonce},
               {"state", controls.state},
               {"paused", controls.paused},
               {"invite_only", controls.invite_only},
               {"round", controls.round},
               {"rounds", controls.rounds},
               {"target_tokens", controls.target_tokens},
               {"kept_rounds", controls.kept_rounds},
               {"undone_rounds", controls.undone_rounds},
               {"audits", Json::array()},
               {"invites", Json::array()},
               {"volunteers", Json::array()},
               {"became_invite_only", result.became_invite_only}};
  for (const InviteRecord& invite : result.invites) json["invites"].push_back(invite_to_json(invite));
  for (const VolunteerRecord& volunteer : result.volunteers) json["volunteers"].push_back(volunteer_to_json(volunteer));
  for (const AuditEntry& entry : result.audits) json["audits"].push_back(audit_entry_to_json(entry));
  return sign_envelope(project, "outcome", project.public_key(), std::move(json));
}

AdminResult open_admin_result(std::string_view envelope, const PublicKey& project, const std::string& nonce) {
  const Json json = open_from_project(envelope, "outcome", project);
  if (hex_field(json, "nonce") != nonce) fail("The answer belongs to another order.");
  AdminResult result{.controls = {state_field<ProjectState>(json, "state"), bool_field(json, "paused"),
                                  bool_field(json, "invite_only"), integer_field(json, "round"),
                                  integer_field(json, "rounds"), integer_field(json, "target_tokens")},
                     .became_invite_only = bool_field(json, "became_invite_only")};
  for (const Json& invite : array_field(json, "invites", admin_page_size))
    result.invites.push_back(invite_from_json(invite));
  for (const Json& volunteer : array_field(json, "volunteers", admin_page_size))
    result.volunteers.push_back(volunteer_from_json(volunteer));
  for (const Json& entry : array_field(json, "audits", admin_page_size))
    result.audits.push_back(audit_entry_from_json(entry));
  for (const Json& round : array_field(json, "kept_rounds", admin_page_size))
    result.controls.kept_rounds.push_back(as_integer(round, "kept_rounds", 0, max_json_integer));
  if (!has_field(json, "undone_rounds")) return result;
  for (const Json& round : array_field(json, "undone_rounds", admin_page_size))
    result.controls.undone_rounds.push_back(as_integer(round, "undone_rounds", 0, max_json_integer));
  return result;
}

}  // namespace lullwork
