#include "core/protocol/mirrors.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/net/url.h"
#include "core/protocol/invite.h"

namespace lullwork {

std::string parse_mirror(std::string_view prefix) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789-_.~/%";
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  const Url::Parts parts = Url::split(prefix);
  const std::string path(parts.rest.substr(std::min(parts.rest.find('/'), parts.rest.size())));
  if (parts.scheme != "https" || prefix.size() > max_mirror_bytes ||
      lower_case(path).find_first_not_of(plain) != std::string::npos) {
    fail("\"{}\" is not a mirror. One looks like https://cdn.example/poems, in {} bytes at most.",
         printable(prefix.substr(0, 100)), max_mirror_bytes);
  }
  return parse_origin(prefix.substr(0, prefix.size() - path.size())) + path;
}

std::string parse_bucket(std::string_view url) {
  try {
    std::string bucket = url.empty() ? "" : parse_mirror(url);
    if (std::ranges::count(bucket, '/') > 3) fail("It names a folder in the bucket.");
    return bucket;
  } catch (const Error&) {
    fail("\"{}\" is not a bucket's address. One looks like https://s3.example/poems or https://poems.s3.example.",
         printable(url.substr(0, 100)));
  }
}

std::vector<std::string> parse_mirrors(std::string_view list) {
  constexpr std::string_view separators = " ,\t";
  std::vector<std::string> mirrors;
  for (list = trimmed(list, separators); !list.empty(); list = trimmed(list, separators)) {
    const std::string_view prefix = list.substr(0, list.find_first_of(separators));
    mirrors.push_back(parse_mirror(prefix));
    list.remove_prefix(prefix.size());
  }
  if (mirrors.size() > max_mirrors) fail("A project may have {} mirrors at most.", max_mirrors);
  return mirrors;
}

}  // namespace lullwork
