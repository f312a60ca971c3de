#include "core/jobs/vulkan_cards.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/json.h"

namespace lullwork {
namespace {

constexpr int card_list_version = 1;
constexpr size_t max_cards = 64;
constexpr std::array<std::string_view, 3> card_kind_names = {"discrete", "integrated", "software"};

CardKind card_kind_named(const std::string& name) {
  const auto found = std::ranges::find(card_kind_names, name);
  if (found == card_kind_names.end()) fail("The trainer named the unknown kind of device \"{}\".", printable(name));
  return static_cast<CardKind>(found - card_kind_names.begin());
}

}  // namespace

std::string encode_vulkan_cards(const std::vector<VulkanCard>& cards) {
  Json devices = Json::array();
  for (const VulkanCard& card : cards) {
    devices.push_back({{"index", card.index},
                       {"name", card.name},
                       {"kind", card_kind_names.at(static_cast<size_t>(card.kind))},
                       {"uuid", card.uuid},
                       {"luid", card.luid},
                       {"pci_address", card.pci_address},
                       {"vendor_id", card.vendor_id},
                       {"device_id", card.device_id},
                       {"driver", card.driver},
                       {"memory_bytes", card.memory_bytes},
                       {"free_bytes", card.free_bytes},
                       {"problem", card.problem}});
  }
  return to_text({{"version", card_list_version}, {"devices", devices}});
}

std::vector<VulkanCard> decode_vulkan_cards(std::string_view line) {
  const Json json = parse_json_object(line, "list of Vulkan devices");
  require_version("list of Vulkan devices", integer_field(json, "version"), card_list_version);
  std::vector<VulkanCard> cards;
  for (const Json& card : array_field(json, "devices", max_cards)) {
    cards.push_back({.index = static_cast<int>(integer_field(card, "index", 0, max_cards)),
                     .name = text_field(card, "name"),
                     .kind = card_kind_named(text_field(card, "kind")),
                     .uuid = hex_field(card, "uuid", 16),
                     .luid = text_field(card, "luid"),
                     .pci_address = text_field(card, "pci_address"),
                     .vendor_id = integer_field(card, "vendor_id"),
                     .device_id = integer_field(card, "device_id"),
                     .driver = text_field(card, "driver", 1024),
                     .memory_bytes = integer_field(card, "memory_bytes"),
                     .free_bytes = integer_field(card, "free_bytes"),
                     .problem = text_field(card, "problem", 1024)});
  }
  return cards;
}

}  // namespace lullwork
