// What became of a volunteer's pending credit, and where it stands.
#pragma once

#include <vector>

#include "core/crypto/ed25519.h"

namespace lullwork {

constexpr std::string_view verdicts_route = "/v1/verdicts/";
constexpr int64_t verdicts_in_a_page = 500;

struct VerdictsWanted {
  PublicKey volunteer;
  int64_t first_unit = 0;
};

struct UnitVerdict {
  int64_t unit = 0;
  // "earned", "pending" or "void".
  std::string credit;
  // Why it is void.
  std::string reason;
};

struct Verdicts {
  PublicKey volunteer;
  int64_t first_unit = 0;
  // "stranger", "probation", "trusted", "quarantined" or "banned", and for the last two, why.
  std::string standing;
  std::string reason;
  // A page of its units that have a receipt, in order.
  std::vector<UnitVerdict> units;
};

std::string path_of(const VerdictsWanted& wanted);
// Throws a Refusal.
VerdictsWanted parse_verdicts_path(std::string_view path);

std::string sign(const SigningKey& project, const Verdicts& verdicts);
Verdicts open_verdicts(std::string_view envelope, const PublicKey& project);

}  // namespace lullwork
