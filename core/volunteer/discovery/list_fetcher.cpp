#include "core/volunteer/discovery/list_fetcher.h"

#include "core/base/files/durable_files.h"
#include "core/base/text/translation.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

Path list_file_of(const ListAddress& address, const Path& folder) {
  return folder / (sha256(address.url).hex() + ".json");
}

// An address that cannot be judged counts as public.
Reach reach_of_list(const std::string& url) {
  if (may_point_to(url, "127.0.0.1")) return Reach::this_pc;
  return may_point_to(url, "10.0.0.1") ? Reach::this_network : Reach::anybody;
}

ProjectList open_list_from(const ListAddress& address, std::string_view envelope) {
  ProjectList list;
  try {
    list = open_project_list(envelope, reach_of_list(address.url));
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    throw Error(translate("lists", "The file at that address is not a valid project list. {}: {}")
                    .with(address.url, std::string(error.what())));
  }
  if (!address.key.empty() && list.signer != address.key) {
    throw Error(
        translate("lists", "Somebody else has signed the list, so it was refused. Ask its keeper for its full address.")
            .text());
  }
  return list;
}

}  // namespace

ProjectList fetch_project_list(const ListAddress& address, const WebClientOptions& options, const std::stop_token& stop,
                               std::string* envelope) {
  const WebResponse response =
      WebClient(options).get({.url = address.url,
                              .max_response_bytes = max_project_list_bytes,
                              .idle_timeout_seconds = 20,
                              .address_policy = AddressPolicy{.project = address.url, .allows_any_origin = true}},
                             stop);
  if (response.status == 404)
    throw Error(translate("lists", "No project list has been published at that address.").text());
  if (!response.succeeded())
    fail<NetworkError>("{} answered with HTTP status {}.", Url(address.url).origin(), response.status);
  if (envelope != nullptr) *envelope = response.body;
  return open_list_from(address, response.body);
}

ProjectList fetch_and_keep_list(const ListAddress& address, const Path& folder, const WebClientOptions& options,
                                const std::stop_token& stop) {
  const std::optional<ProjectList> earlier = kept_list(address, folder);
  std::string envelope;
  ProjectList list =
      fetch_project_list({address.url, earlier ? earlier->signer : address.key}, options, stop, &envelope);
  if (earlier && list.published < earlier->published)
    throw Error(translate("lists", "The list is older than the one that this PC has seen, so it was refused.").text());
  make_folder(folder);
  if (!earlier || list.published > earlier->published) write_file_durably(list_file_of(address, folder), envelope);
  return list;
}

std::optional<ProjectList> kept_list(const ListAddress& address, const Path& folder) {
  try {
    return open_list_from(address, read_file(list_file_of(address, folder)));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace lullwork
