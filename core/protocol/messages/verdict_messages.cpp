#include "core/protocol/messages/verdict_messages.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/refusal.h"

namespace lullwork {

std::string path_of(const VerdictsWanted& wanted) {
  return formatted("{}{}/{}", verdicts_route, wanted.volunteer, wanted.first_unit);
}

VerdictsWanted parse_verdicts_path(std::string_view path) {
  const std::string_view rest = path.substr(std::min(path.size(), verdicts_route.size()));
  VerdictsWanted wanted{std::string(rest.substr(0, rest.find('/')))};
  const std::string number(rest.substr(std::min(rest.size(), wanted.volunteer.size() + 1)));
  std::from_chars(number.data(), number.data() + number.size(), wanted.first_unit);
  if (!is_hex(wanted.volunteer, 32) || path_of(wanted) != path || wanted.first_unit < 0 ||
      wanted.first_unit > max_json_integer)
    throw Refusal(refused::malformed, "Ask for /v1/verdicts/KEY/UNIT, with a volunteer's key and a unit's number.");
  return wanted;
}

std::string sign(const SigningKey& project, const Verdicts& verdicts) {
  Json units = Json::array();
  for (const UnitVerdict& verdict : verdicts.units)
    units.push_back({{"unit", verdict.unit}, {"credit", verdict.credit}, {"reason", verdict.reason}});
  return seal(project, "verdicts", project.public_key(),
              {{"volunteer", verdicts.volunteer},
               {"first_unit", verdicts.first_unit},
               {"standing", verdicts.standing},
               {"reason", verdicts.reason},
               {"units", units}});
}

Verdicts open_verdicts(std::string_view envelope, const std::string& project) {
  const Json json = open_from_project(envelope, "verdicts", project);
  const auto reason_in = [](const Json& object) { return printable(text_field(object, "reason", max_reason_bytes)); };
  Verdicts verdicts{hex_field(json, "volunteer"), integer_field(json, "first_unit"),
                    printable(text_field(json, "standing")), reason_in(json)};
  for (const Json& verdict : array_field(json, "units", verdicts_in_a_page)) {
    const int64_t least = verdicts.units.empty() ? verdicts.first_unit : verdicts.units.back().unit + 1;
    verdicts.units.push_back(
        {integer_field(verdict, "unit", least), text_field(verdict, "credit"), reason_in(verdict)});
  }
  return verdicts;
}

}  // namespace lullwork
