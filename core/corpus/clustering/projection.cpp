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

constexpr size_t max_features = 32768;
constexpr int64_t max_dimensions = 64;
// These two are the oversampling and the power iterations of a randomised SVD (Halko et al., 2011).
constexpr int64_t oversampling = 8;
constexpr int power_iterations = 3;

std::vector<uint32_t> sorted_buckets(const Router& router, const Ids& text) {
  NgramHasher grams(router.min_ngram, router.max_ngram);
  std::vector<uint32_t> buckets;
  for (const uint32_t id : text) std::ranges::copy(grams.add(id), std::back_inserter(buckets));
  std::ranges::sort(buckets);
  return buckets;
}

// Chooses the buckets that occur in the most texts as the router's features, and returns the idf of each.
Eigen::VectorXf choose_features(Router& router, const std::vector<std::vector<uint32_t>>& texts) {
  std::vector<uint32_t> document_frequency(size_t{1} << NgramHasher::bucket_bits);
  for (const std::vector<uint32_t>& buckets : texts) {
    for (size_t i = 0; i < buckets.size(); ++i) {
      if ((i == 0 || buckets[i] != buckets[i - 1]) && document_frequency[buckets[i]]++ == 0)
        router.buckets.push_back(buckets[i]);
    }
  }
  std::ranges::sort(router.buckets, std::greater(),
                    [&](uint32_t bucket) { return std::pair(document_frequency[bucket], bucket); });
  // The router needs one feature even if the texts have no n-gram at all.
  router.buckets.resize(std::clamp<size_t>(router.buckets.size(), 1, max_features));
  std::ranges::sort(router.buckets);
  Eigen::VectorXf idf(router.buckets.size());
  for (int64_t i = 0; i < idf.size(); ++i)
    idf[i] =
        std::log(static_cast<float>(texts.size() + 1) / static_cast<float>(document_frequency[router.buckets[i]] + 1));
  return idf;
}

// Returns a matrix of the shape (texts, features).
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

// Returns the leading right singular vectors, of the shape (features, dimensions), of the normalized and centred rows.
// The projections are centred instead of the matrix, which would no longer be sparse.
Dense leading_singular_vectors(Sparse matrix, uint64_t seed) {
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    if (const float length = matrix.row(row).norm(); length > 0) matrix.row(row) /= length;
  }
  const auto projected = [&](const Dense& directions) {
    Dense points = matrix * directions;
    const Eigen::RowVectorXf mean = points.colwise().mean();
    points.rowwise() -= mean;
    return points;
  };
  const int64_t width = std::min({max_dimensions + oversampling, matrix.rows(), matrix.cols()});
  Random random(seed);
  Dense directions(matrix.cols(), width);
  for (float& value : directions.reshaped()) value = static_cast<float>(random.normal());
  for (int pass = 0; pass < power_iterations; ++pass) {
    const Dense back = matrix.transpose() * projected(directions);
    directions =
        Eigen::HouseholderQR<Eigen::MatrixXf>(back).householderQ() * Eigen::MatrixXf::Identity(back.rows(), width);
  }
  const Dense points = projected(directions);
  // The eigenvalues are in ascending order, so the leading vectors are the last columns.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solved(points.transpose() * points);
  return directions * solved.eigenvectors().rightCols(std::min(max_dimensions, width));
}

}  // namespace

Router learn_projection(const std::vector<Ids>& sample, bool reads_bytes, uint64_t seed) {
  Router router{.min_ngram = reads_bytes ? 2U : 1U, .max_ngram = reads_bytes ? 4U : 2U};
  std::vector<std::vector<uint32_t>> texts;
  int64_t tokens = 0;
  for (const Ids& text : sample) {
    texts.push_back(sorted_buckets(router, text));
    tokens += std::ssize(text);
  }
  const Eigen::VectorXf idf = choose_features(router, texts);
  const Sparse matrix = tf_idf(router, idf, texts);
  texts.clear();
  const Dense directions = leading_singular_vectors(matrix, seed);
  const Dense vectors = idf.asDiagonal() * directions;
  router.vectors.assign(vectors.data(), vectors.data() + vectors.size());
  const Dense sums = matrix * directions;
  const Eigen::RowVectorXf mean = sums.colwise().sum() / static_cast<float>(tokens);
  router.mean.assign(mean.begin(), mean.end());
  return router;
}

}  // namespace lullwork::clustering
