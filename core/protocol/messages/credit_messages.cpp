#include "core/protocol/messages/credit_messages.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/refusal.h"

namespace lullwork {

std::string path_of(const CreditQuery& query) {
  return formatted("{}{}/{}", credit_report_route, query.volunteer, query.first_unit);
}

CreditQuery parse_credit_query(std::string_view path) {
  const std::string_view rest = path.substr(std::min(path.size(), credit_report_route.size()));
  CreditQuery query{PublicKey(rest.substr(0, rest.find('/')))};
  const std::string number(rest.substr(std::min(rest.size(), query.volunteer.hex().size() + 1)));
  std::from_chars(number.data(), number.data() + number.size(), query.first_unit);
  if (!is_hex(query.volunteer.hex(), 32) || path_of(query) != path || query.first_unit < 0 ||
      query.first_unit > max_json_integer)
    throw Refusal(RefusalCode::malformed, "Ask for /v1/verdicts/KEY/UNIT, with a volunteer's key and a unit's number.");
  return query;
}

std::string sign(const SigningKey& project, const CreditReport& report) {
  Json units = Json::array();
  for (const UnitCredit& unit : report.units)
    units.push_back({{"unit", unit.unit}, {"credit", unit.credit}, {"reason", unit.reason}});
  return sign_envelope(project, "verdicts", project.public_key(),
                       {{"volunteer", report.volunteer},
                        {"first_unit", report.first_unit},
                        {"standing", report.standing},
                        {"reason", report.reason},
                        {"units", units}});
}

CreditReport open_credit_report(std::string_view envelope, const PublicKey& project) {
  const Json json = open_from_project(envelope, "verdicts", project);
  const auto reason_in = [](const Json& object) { return printable(text_field(object, "reason", max_reason_bytes)); };
  CreditReport report{key_field(json, "volunteer"), integer_field(json, "first_unit"),
                      state_field<Standing>(json, "standing"), reason_in(json)};
  for (const Json& unit : array_field(json, "units", credit_report_size)) {
    const int64_t least = report.units.empty() ? report.first_unit : report.units.back().unit + 1;
    report.units.push_back(
        {integer_field(unit, "unit", least), state_field<CreditState>(unit, "credit"), reason_in(unit)});
  }
  return report;
}

}  // namespace lullwork
