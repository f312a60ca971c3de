#include "core/corpus/sharding.h"

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {

Rows write_shards(TokenSpool& spool, const Cut& cut, const ModelShape& model, const BlobFolder& blobs,
                  const std::stop_token& stop) {
  const int64_t row_length = model.context + 1;
  const int64_t rows_per_shard = std::min(cut.rows_per_shard, max_shard_rows(row_length, model.vocabulary));
  Random random(cut.seed);
  Rows written;
  Shard shard{.row_length = row_length};
  const auto store_shard = [&] {
    if (stop.stop_requested()) throw Stopped();
    if (!shard.tokens.empty()) written.push_back({blobs.add(encode_shard(shard)).hash, 0, shard.rows()});
    shard.tokens.clear();
  };

  for (int64_t pass = 0; pass < cut.passes; ++pass) {
    std::vector<int64_t> starts;
    for (int64_t start = cut.first + (pass * model.context / cut.passes); start + 1 < cut.end; start += model.context) {
      starts.push_back(start);
    }
    random.shuffle(starts);
    for (const int64_t start : starts) {
      std::vector<Token> row = spool.read(start, std::min(row_length, cut.end - start));
      row.resize(row_length);
      shard.tokens.insert(shard.tokens.end(), row.begin(), row.end());
      if (shard.rows() == rows_per_shard) store_shard();
    }
  }
  store_shard();
  return written;
}

}  // namespace lullwork
