#include "lssvm/factor_kernel.hpp"

#include <limits>

#include "support/lower_triangle.hpp"

namespace casehard {
namespace {

template <class Chunk>
void evaluate_chunk(const FactorKernel& kernel, Index member, Index first, double* values) {
  Chunk main = Chunk::Zero(), singles = Chunk::Zero(), products = Chunk::Zero();
  for (Index start = 0; start < kernel.bases.rows(); start += kernel.bases_per_factor) {
    Chunk own = Chunk::Zero();
    for (Index b = start; b < start + kernel.bases_per_factor; ++b) {
      const Chunk basis = Chunk::Map(kernel.bases.row(b).data() + first);
      main += kernel.weights(member, b) * basis;
      own += kernel.interactions(member, b) * basis;
    }
    products += own * (singles + kernel.damping[member] * products);
    singles += own;
  }
  Chunk::Map(values + first) = main + products;
}

}  // namespace

void FactorKernel::evaluate(Index member, double* values) const {
  constexpr int kChunk = Tile<double>::kRows;
  Index first = 0;
  for (; first + kChunk <= bases.cols(); first += kChunk) {
    evaluate_chunk<Tile<double>::Column>(*this, member, first, values);
  }
  for (; first < bases.cols(); ++first) {
    evaluate_chunk<Eigen::Array<double, 1, 1>>(*this, member, first, values);
  }
}

Table<double> likelihood_terms(const FactorKernel& kernel, const TableView<double>& noise,
                               const TableView<double>& targets, int threads, Watch& watch) {
  const Index size = targets.cols();
  Table<double> terms =
      Table<double>::Constant(targets.rows(), 2, std::numeric_limits<double>::infinity());
  parallel_for(targets.rows(), threads, watch, [&](Index member) {
    Eigen::VectorXd pairs(kernel.bases.cols());
    kernel.evaluate(member, pairs.data());
    LowerTriangle<double> matrix(size);
    matrix.values.setZero();
    const double* value = pairs.data();
    for (Index column = 0; column < size; ++column) {
      for (Index row = column; row < size; ++row) matrix(row, column) = *value++;
      matrix(column, column) += noise(member, column);
    }
    if (!matrix.factorize(0, 1, watch)) return;
    const Eigen::VectorXd ones = matrix.forward(Eigen::VectorXd::Ones(size));
    const Eigen::VectorXd data = matrix.forward(targets.row(member).transpose());
    for (Index row = 0; row < size; ++row) pairs[row] = matrix(row, row);
    const double precision = ones.squaredNorm();
    terms.row(member) << 2 * pairs.head(size).array().log().sum() + std::log(precision),
        (data - ones.dot(data) / precision * ones).squaredNorm();
  });
  return terms;
}

}  // namespace casehard
