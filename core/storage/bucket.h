// A bucket of an S3-compatible store. Every request goes to a presigned address, which needs no further credentials.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/base/clock.h"
#include "core/base/files/files.h"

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

struct WebAnswer;
struct WebCall;

// Any thread may call it. A request that meets a passing fault of the store is repeated, and a call that still fails
// throws an Error.
class Bucket {
 public:
  // A larger file goes in parts of `part_bytes`. S3 takes 5 GiB in one request, and parts of at least 5 MiB.
  Bucket(BucketPlace place, BucketKeys keys, int64_t part_bytes = int64_t{256} << 20)
      : place_(std::move(place)), keys_(std::move(keys)), part_bytes_(part_bytes) {}

  // By AWS Signature Version 4.
  std::string presigned(const BucketRequest& request) const;

  void put(const std::string& object, const Path& file, const std::stop_token& stop) const;
  // Nothing, if there is no such object.
  std::optional<std::string> start_of(const std::string& object, int64_t max_bytes, const std::stop_token& stop) const;
  // True if a request without any keys gets the object.
  bool is_public(const std::string& object, const std::stop_token& stop) const;
  // With all its versions. A versioned bucket would otherwise only hide the object, and go on charging for it.
  void remove(const std::string& object, const std::stop_token& stop) const;
  std::vector<std::string> list(const std::string& prefix, const std::stop_token& stop) const;
  // Deletes what is charged for but not listed: versions that are overwritten or hidden, and delete markers.
  void remove_hidden_versions(const std::string& prefix, const std::stop_token& stop) const;
  // Likewise the parts of uploads that were never completed. No put() may be under way.
  void remove_unfinished_uploads(const std::string& prefix, const std::stop_token& stop) const;

 private:
  struct Version {
    std::string object;
    std::string id;
    // It is overwritten or hidden, or is itself a delete marker.
    bool is_hidden = false;
  };

  WebAnswer ask(const BucketRequest& request, WebCall call, const std::stop_token& stop) const;
  void put_in_parts(const std::string& object, const Path& file, const std::string& upload,
                    const std::stop_token& stop) const;
  // Empty too if the store has no such list, or the keys may not read it.
  std::vector<Version> versions(const std::string& prefix, const std::stop_token& stop) const;
  WebAnswer delete_with(const std::string& object, std::map<std::string, std::string> query,
                        const std::stop_token& stop) const;

  BucketPlace place_;
  BucketKeys keys_;
  int64_t part_bytes_;
  // Set once a delete has left no marker, which spares later ones a listing.
  mutable std::atomic<bool> is_unversioned_ = false;
};

}  // namespace lullwork
