// A credit report tells a volunteer its standing and what became of its pending credit. On the wire it is called
// "verdicts".
#pragma once

#include <vector>

#include "core/crypto/ed25519.h"
#include "core/protocol/states.h"

namespace lullwork {

constexpr std::string_view credit_report_route = "/v1/verdicts/";
// One report lists at most this many units.
constexpr int64_t credit_report_size = 500;

struct CreditQuery {
  PublicKey volunteer;
  int64_t first_unit = 0;
};

struct UnitCredit {
  int64_t unit = 0;
  CreditState credit = CreditState::unknown;
  // The reason is given only if the credit is void.
  std::string reason;
};

struct CreditReport {
  PublicKey volunteer;
  int64_t first_unit = 0;
  Standing standing = Standing::unknown;
  // The reason says why the volunteer is quarantined or banned.
  std::string reason;
  // This is one page of the volunteer's units that have a receipt, in order.
  std::vector<UnitCredit> units;
};

std::string path_of(const CreditQuery& query);
// Throws a Refusal if the path is malformed.
CreditQuery parse_credit_query(std::string_view path);

std::string sign(const SigningKey& project, const CreditReport& report);
CreditReport open_credit_report(std::string_view envelope, const PublicKey& project);

}  // namespace lullwork
