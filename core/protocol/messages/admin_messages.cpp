#include "core/protocol/messages/admin_messages.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/text/plain_text.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/messages/people_messages.h"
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

Json fields_of(const order::Look& /*look*/) { return {{"action", "look"}}; }
Json fields_of(const order::SetPaused& set) {
  return {{"action", "set_paused"}, {"paused", set.paused}, {"reason", set.reason}};
}
Json fields_of(const order::Extend& extend) { return {{"action", "extend"}, {"tokens", extend.tokens}}; }
Json fields_of(const order::SetAdmission& set) {
  return {{"action", "set_admission"}, {"invite_only", set.invite_only}};
}
Json fields_of(const order::AddInvite& add) {
  return {{"action", "add_invite"},          {"secret_hash", add.secret_hash},
          {"label", add.terms.label},        {"seconds", or_null(add.terms.seconds)},
          {"uses", or_null(add.terms.uses)}, {"trusted", add.terms.trusted}};
}
Json fields_of(const order::RevokeInvite& revoke) { return {{"action", "revoke_invite"}, {"id", revoke.id}}; }
Json fields_of(const order::ListInvites& list) { return {{"action", "list_invites"}, {"after", list.after_id}}; }
Json fields_of(const order::SetBanned& set) {
  return {{"action", "set_banned"}, {"volunteer", set.key}, {"banned", set.banned}};
}
Json fields_of(const order::SetNameHidden& set) {
  return {{"action", "set_name_hidden"}, {"volunteer", set.key}, {"hidden", set.hidden}};
}
Json fields_of(const order::ListVolunteers& list) { return {{"action", "list_volunteers"}, {"after", list.after_key}}; }
Json fields_of(const order::SetReferee& set) {
  return {{"action", "set_referee"}, {"volunteer", set.key}, {"referee", set.referee}};
}
Json fields_of(const order::ListAudits& list) {
  return {{"action", "list_audits"}, {"after", list.after_id}, {"volunteer", list.key}};
}
Json fields_of(const order::RollBack& back) { return {{"action", "roll_back"}, {"round", back.round}}; }

Order order_from_json(const Json& json) {
  const std::string action = text_field(json, "action");
  if (action == "look") return order::Look{};
  if (action == "set_paused") return order::SetPaused{bool_field(json, "paused"), note_field(json, "reason")};
  if (action == "extend") return order::Extend{integer_field(json, "tokens", 1, max_project_tokens)};
  if (action == "set_admission") return order::SetAdmission{bool_field(json, "invite_only")};
  if (action == "add_invite") {
    return order::AddInvite{hex_field(json, "secret_hash"),
                            {note_field(json, "label"), optional_field(json, "seconds", max_invite_seconds),
                             optional_field(json, "uses", max_invite_uses), flag_field(json, "trusted")}};
  }
  if (action == "revoke_invite") return order::RevokeInvite{integer_field(json, "id")};
  if (action == "list_invites") return order::ListInvites{integer_field(json, "after")};
  if (action == "set_banned") return order::SetBanned{text_field(json, "volunteer"), bool_field(json, "banned")};
  if (action == "set_name_hidden")
    return order::SetNameHidden{text_field(json, "volunteer"), bool_field(json, "hidden")};
  if (action == "list_volunteers") return order::ListVolunteers{text_field(json, "after")};
  if (action == "set_referee") return order::SetReferee{text_field(json, "volunteer"), bool_field(json, "referee")};
  if (action == "list_audits") return order::ListAudits{integer_field(json, "after"), text_field(json, "volunteer")};
  if (action == "roll_back") return order::RollBack{integer_field(json, "round")};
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
  return {integer_field(json, "id"),       note_field(json, "label"),        integer_field(json, "created"),
          optional_field(json, "expires"), optional_field(json, "max_uses"), integer_field(json, "uses"),
          text_field(json, "state"),       bool_field(json, "trusted")};
}

Json person_to_json(const Person& person) {
  return {{"key", person.key},
          {"name", person.name},
          {"team", person.team},
          {"units", person.units},
          {"earned_tokens", person.earned_tokens},
          {"pending_tokens", person.pending_tokens},
          {"banned", person.banned},
          {"name_hidden", person.name_hidden},
          {"invite", or_null(person.invite)},
          {"standing", person.standing},
          {"referee", person.referee},
          {"at_work", person.at_work}};
}

Person person_from_json(const Json& json) {
  return {hex_field(json, "key"),
          clean_name(text_field(json, "name")),
          clean_name(text_field(json, "team")),
          integer_field(json, "units"),
          integer_field(json, "earned_tokens"),
          integer_field(json, "pending_tokens"),
          bool_field(json, "banned"),
          bool_field(json, "name_hidden"),
          optional_field(json, "invite"),
          printable(text_field(json, "standing")),
          bool_field(json, "referee"),
          bool_field(json, "at_work")};
}

Json entry_to_json(const AuditEntry& entry) {
  return {{"id", entry.id},     {"time", entry.time},   {"event", entry.event},   {"volunteer", entry.volunteer},
          {"unit", entry.unit}, {"round", entry.round}, {"tokens", entry.tokens}, {"detail", entry.detail}};
}

AuditEntry entry_from_json(const Json& json) {
  return {integer_field(json, "id"),
          integer_field(json, "time"),
          printable(text_field(json, "event")),
          printable(text_field(json, "volunteer")),
          integer_field(json, "unit"),
          integer_field(json, "round"),
          integer_field(json, "tokens"),
          printable(text_field(json, "detail", max_reason_bytes))};
}

}  // namespace

std::string random_token() { return to_hex(secure_random_bytes(token_bytes)); }

std::string sign_challenge(const SigningKey& project, const std::string& challenge) {
  return seal(project, "challenge", project.public_key(), {{"challenge", challenge}});
}

std::string open_challenge(std::string_view envelope, const std::string& project) {
  return hex_field(open_from_project(envelope, "challenge", project), "challenge");
}

std::string sign(const SigningKey& owner, const std::string& project, const SignedOrder& order) {
  Json json = std::visit([](const auto& any) { return fields_of(any); }, order.order);
  json["challenge"] = order.challenge;
  json["nonce"] = order.nonce;
  return seal(owner, "order", project, std::move(json));
}

SignedOrder open_order(std::string_view envelope, const std::string& project) {
  const auto [signer, json] = open_envelope(envelope, "order", project);
  if (signer != project) throw Refusal(refused::not_the_owner, "Only the project's own key may administer it.");
  return {hex_field(json, "challenge"), hex_field(json, "nonce"), order_from_json(json)};
}

std::string sign(const SigningKey& project, const std::string& nonce, const OrderOutcome& outcome) {
  const Controls& controls = outcome.controls;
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
               {"became_invite_only", outcome.became_invite_only}};
  for (const InviteRecord& invite : outcome.invites) json["invites"].push_back(invite_to_json(invite));
  for (const Person& person : outcome.volunteers) json["volunteers"].push_back(person_to_json(person));
  for (const AuditEntry& entry : outcome.audits) json["audits"].push_back(entry_to_json(entry));
  return seal(project, "outcome", project.public_key(), std::move(json));
}

OrderOutcome open_outcome(std::string_view envelope, const std::string& project, const std::string& nonce) {
  const Json json = open_from_project(envelope, "outcome", project);
  if (hex_field(json, "nonce") != nonce) fail("The answer belongs to another order.");
  OrderOutcome outcome{
      .controls = {text_field(json, "state"), bool_field(json, "paused"), bool_field(json, "invite_only"),
                   integer_field(json, "round"), integer_field(json, "rounds"), integer_field(json, "target_tokens")},
      .became_invite_only = bool_field(json, "became_invite_only")};
  for (const Json& invite : array_field(json, "invites", page_items))
    outcome.invites.push_back(invite_from_json(invite));
  for (const Json& person : array_field(json, "volunteers", page_items))
    outcome.volunteers.push_back(person_from_json(person));
  for (const Json& entry : array_field(json, "audits", page_items)) outcome.audits.push_back(entry_from_json(entry));
  for (const Json& round : array_field(json, "kept_rounds", page_items))
    outcome.controls.kept_rounds.push_back(as_integer(round, "kept_rounds", 0, max_json_integer));
  if (!has_field(json, "undone_rounds")) return outcome;
  for (const Json& round : array_field(json, "undone_rounds", page_items))
    outcome.controls.undone_rounds.push_back(as_integer(round, "undone_rounds", 0, max_json_integer));
  return outcome;
}

}  // namespace lullwork
