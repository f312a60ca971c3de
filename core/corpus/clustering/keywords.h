// Finds the keywords by which a person can tell one cluster from the others.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lullwork::clustering {

class KeywordCounter {
 public:
  explicit KeywordCounter(int64_t clusters) : counts_(clusters), texts_(clusters) {}

  // The text may begin and end in the middle of a word or of a character.
  void add(int64_t cluster, std::string_view text);
  // Returns a few keywords of the cluster, the most distinctive first.
  std::vector<std::string> of(int64_t cluster) const;

 private:
  // These count the texts that contain each word, in each cluster and in all clusters together.
  std::vector<std::map<std::string, int64_t>> counts_;
  std::map<std::string, int64_t> all_counts_;
  std::vector<int64_t> texts_;
};

}  // namespace lullwork::clustering
