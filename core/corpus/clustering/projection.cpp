#include "core/corpus/clustering/projection.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>

#include "core/base/random.h"

namespace lullwork::clustering {
namespace {

using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Sparse = Eigen::SparseMatrix<float, Eigen::RowMajor>;

constexpr size_t most_features = 32768;
constexpr int64_t most_dimensions = 64;
// Both are those of a randomised SVD (Halko et al., 2011).
constexpr int64_t spare_dimensions = 8;
constexpr int power_passes = 3;

std::vector<uint32_t> sorted_buckets(const Router& router, const Ids& text) {
  GramHasher grams(router.shortest_gram, router.longest_gram);
  std::vector<uint32_t> buckets;
  for (const uint32_t id : text) std::ranges::copy(grams.add(id), std::back_inserter(buckets));
  std::ranges::sort(buckets);
  return buckets;
}

// Takes the buckets that the most texts have, and returns the idf of each.
Eigen::VectorXf choose_features(Router& router, const std::vector<std::vector<uint32_t>>& texts) {
  std::vector<uint32_t> spread(size_t{1} << GramHasher::bucket_bits);
  for (const std::vector<uint32_t>& buckets : texts) {
    for (size_t at = 0; at < buckets.size(); ++at) {
      if ((at == 0 || buckets[at] != buckets[at - 1]) && spread[buckets[at]]++ == 0)
        router.buckets.push_back(buckets[at]);
    }
  }
  std::ranges::sort(router.buckets, std::greater(), [&](uint32_t bucket) { return std::pair(spread[bucket], bucket); });
  // Even texts with no run at all need a dimension.
  router.buckets.resize(std::clamp<size_t>(router.buckets.size(), 1, most_features));
  std::ranges::sort(router.buckets);
  Eigen::VectorXf idf(router.buckets.size());
  for (int64_t at = 0; at < idf.size(); ++at)
    idf[at] = std::log(static_cast<float>(texts.size() + 1) / static_cast<float>(spread[router.buckets[at]] + 1));
  return idf;
}

// (texts, features)
Sparse tf_idf(const Router& router, const Eigen::VectorXf& idf, const std::vector<std::vector<uint32_t>>& texts) {
  Sparse matrix(std::ssize(texts), idf.size());
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    matrix.startVec(row);
    for (auto first = texts[row].begin(), end = first; first != texts[row].end(); first = end) {
      end = std::find_if(first, texts[row].end(), [&](uint32_t bucket) { return bucket != *first; });
      if (const int64_t feature = router.feature_of(*first); feature >= 0)
        matrix.insertBack(row, feature) = static_cast<float>(end - first) * idf[feature];
    }
  }
  matrix.finalize();
  return matrix;
}

// (features, D), of the rows brought to length 1 and centred. Centring the matrix itself would fill it.
Dense leading_directions(Sparse matrix, uint64_t seed) {
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    if (const float length = matrix.row(row).norm(); length > 0) matrix.row(row) /= length;
  }
  const auto projected = [&](const Dense& directions) {
    Dense points = matrix * directions;
    const Eigen::RowVectorXf mean = points.colwise().mean();
    points.rowwise() -= mean;
    return points;
  };
  const int64_t width = std::min({most_dimensions + spare_dimensions, matrix.rows(), matrix.cols()});
  Random random(seed);
  Dense directions(matrix.cols(), width);
  for (float& value : directions.reshaped()) value = static_cast<float>(random.normal());
  for (int pass = 0; pass < power_passes; ++pass) {
    const Dense back = matrix.transpose() * projected(directions);
    directions =
        Eigen::HouseholderQR<Eigen::MatrixXf>(back).householderQ() * Eigen::MatrixXf::Identity(back.rows(), width);
  }
  const Dense points = projected(directions);
  // Its eigenvalues rise.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solved(points.transpose() * points);
  return directions * solved.eigenvectors().rightCols(std::min(most_dimensions, width));
}

}  // namespace

Router learn_projection(const std::vector<Ids>& sample, bool reads_bytes, uint64_t seed) {
  Router router{.shortest_gram = reads_bytes ? 2U : 1U, .longest_gram = reads_bytes ? 4U : 2U};
  std::vector<std::vector<uint32_t>> texts;
  int64_t tokens = 0;
  for (const Ids& text : sample) {
    texts.push_back(sorted_buckets(router, text));
    tokens += std::ssize(text);
  }
  const Eigen::VectorXf idf = choose_features(router, texts);
  const Sparse matrix = tf_idf(router, idf, texts);
  texts.clear();
  const Dense directions = leading_directions(matrix, seed);
  const Dense vectors = idf.asDiagonal() * directions;
  router.vectors.assign(vectors.data(), vectors.data() + vectors.size());
  const Dense sums = matrix * directions;
  const Eigen::RowVectorXf mean = sums.colwise().sum() / static_cast<float>(tokens);
  router.mean.assign(mean.begin(), mean.end());
  return router;
}

}  // namespace lullwork::clustering
