// These functions fetch a project list, and keep its latest copy.
#pragma once

#include "core/net/web_client.h"
#include "core/protocol/project_list.h"

namespace lullwork {

// Refuses a list that the address's key has not signed. The projects at addresses that are more private than the list's
// own are left out.
ProjectList fetch_project_list(const ListAddress& address, const WebClientOptions& options, const std::stop_token& stop,
                               std::string* envelope = nullptr);

// This form keeps the list in the folder. It also refuses a list that is older than the kept one, or that has another
// signer, unless the address names that signer.
ProjectList fetch_and_keep_list(const ListAddress& address, const Path& folder, const WebClientOptions& options,
                                const std::stop_token& stop);
// Returns nothing if the folder has no usable copy.
std::optional<ProjectList> kept_list(const ListAddress& address, const Path& folder);

}  // namespace lullwork
