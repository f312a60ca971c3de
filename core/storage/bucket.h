// A bucket of an S3-compatible store. Every request goes to a presigned address, which needs no further credentials.
#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/base/clock.h"
#include "core/base/files.h"

namespace lullwork {

struct BucketPlace {
  // https://HOST/BUCKET or https://BUCKET.HOST. Empty for none.
  std::string url;
  std::string region = "us-east-1";
};

struct BucketKeys {
  std::string id;
  std::string secret;
  std::string session_token;
};

// From the variables that AWS's own tools read.
BucketKeys bucket_keys_from_environment();

struct BucketRequest {
  std::string method;
  // Letters, digits, "-", "." and "/" only.
  std::string object;
  std::map<std::string, std::string> query;
  // The store then refuses a body of any other size.
  std::optional<int64_t> body_bytes;
  int64_t valid_seconds = 7200;
  int64_t signed_at = unix_time();
};

// Any thread may call it. A call that fails throws an Error.
class Bucket {
 public:
  Bucket(BucketPlace place, BucketKeys keys) : place_(std::move(place)), keys_(std::move(keys)) {}

  // By AWS Signature Version 4.
  std::string presigned(const BucketRequest& request) const;

  void put(const std::string& object, const Path& file, const std::stop_token& stop) const;
  // Nothing, if there is no such object.
  std::optional<std::string> start_of(const std::string& object, int64_t max_bytes, const std::stop_token& stop) const;
  void remove(const std::string& object, const std::stop_token& stop) const;
  std::vector<std::string> list(const std::string& prefix, const std::stop_token& stop) const;

 private:
  BucketPlace place_;
  BucketKeys keys_;
};

}  // namespace lullwork
