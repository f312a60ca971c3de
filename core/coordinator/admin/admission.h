// Admission decides who may work for a project and read it, and redeems invites.
#pragma once

#include "core/coordinator/project_context.h"
#include "core/protocol/refusal.h"

namespace lullwork {

class Admission {
 public:
  explicit Admission(ProjectContext& context) : context_(context), ledger_(context.ledger) {}

  bool is_invite_only() const { return ledger_.project().rules().invite_only; }
  // Returns true if this key may see what is derived from the project's data and weights.
  bool may_read(const PublicKey& volunteer) const;
  std::optional<Refusal> why_not_admitted(const PublicKey& volunteer, const OwnerRules& rules) const;

  // Throws a Refusal if the volunteer is banned, or needs an invite and this one is not valid. A volunteer that is
  // admitted already uses up an invite only to gain trust from it.
  void redeem(const FromVolunteer<Join>& join);
  // Throws the Refusal that a stranger would get for the invite whose secret has this hash. It uses nothing up.
  void check_invite(const Hash& secret_hash) const;
  // Removes the volunteers that rehearsals have made up, with their credit. A server does this whenever it starts.
  void end_rehearsals();

 private:
  ProjectContext& context_;
  Ledger& ledger_;
};

}  // namespace lullwork
