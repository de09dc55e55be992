#include "lssvm/lssvm.hpp"

#include <Eigen/Cholesky>
#include <limits>

#include "support/lower_triangle.hpp"

namespace casehard {
namespace {

constexpr Index kRows = Kernel::kRows;

std::optional<LowerTriangle<double>> factorized(const Kernel& kernel,
                                                const TableView<double>& inputs, double penalty,
                                                int threads, Watch& watch) {
  LowerTriangle<double> matrix(inputs.rows());
  parallel_for(matrix.panels(), threads, watch, [&](Index p) {
    const Kernel::Points block = Kernel::gather(inputs, p * kRows);
    for (Index j = 0; j < (p + 1) * kRows; ++j) {
      const double* other = inputs.row(std::min(j, inputs.rows() - 1)).data();
      Kernel::Column::Map(matrix.panel(p) + j * kRows) = kernel(block, other);
    }
  });
  if (!watch.keep_going() || !matrix.factorize(1 / penalty, threads, watch)) return std::nullopt;
  return matrix;
}

// With H = K + I / C and eta = H^-1 1: bias = eta' y / eta' 1, and alpha = H^-1 (y - bias).
Table<double> solve_bordered(const LowerTriangle<double>& factor, const Eigen::VectorXd& eta,
                             const TableView<double>& targets) {
  Table<double> solution(targets.rows() + 1, targets.cols());
  for (Index k = 0; k < targets.cols(); ++k) {
    const double mean = targets.col(k).mean();
    const Eigen::VectorXd centred = targets.col(k).array() - mean;
    const double bias = eta.dot(centred) / eta.sum();
    solution.col(k) << factor.solve((centred.array() - bias).matrix()), mean + bias;
  }
  return solution;
}

}  // namespace

std::optional<Table<double>> fit_lssvm(const Kernel& kernel, const TableView<double>& inputs,
                                       const TableView<double>& targets, double penalty,
                                       int threads, Watch& watch) {
  const auto factor = factorized(kernel, inputs, penalty, threads, watch);
  if (!factor) return std::nullopt;
  return solve_bordered(*factor, factor->solve(Eigen::VectorXd::Ones(inputs.rows())), targets);
}

void predict_lssvm(const Kernel& kernel, const TableView<double>& support,
                   const TableView<double>& coefficients, const TableView<double>& inputs,
                   int threads, Watch& watch, Eigen::Ref<Table<double>> outputs) {
  parallel_for((inputs.rows() + kRows - 1) / kRows, threads, watch, [&](Index p) {
    const Kernel::Points block = Kernel::gather(inputs, p * kRows);
    Kernel::Points sums = Kernel::Points::Zero(kRows, outputs.cols());
    for (Index j = 0; j < support.rows(); ++j) {
      const Kernel::Column values = kernel(block, support.row(j).data());
      for (Index k = 0; k < sums.cols(); ++k) sums.col(k) += coefficients(j, k) * values;
    }
    const Index count = std::min(kRows, inputs.rows() - p * kRows);
    outputs.middleRows(p * kRows, count) = sums.topRows(count);
  });
}

// A group's residuals are B^-1 alpha, where B is its block of the bordered system's inverse,
// H^-1 - eta eta' / eta' 1 (Cawley and Talbot 2004).
Table<double> held_out_residuals(const Kernel& kernel, const TableView<double>& inputs,
                                 const TableView<double>& targets, double penalty,
                                 const std::vector<Index>& group_starts, Watch& watch) {
  const Index size = inputs.rows();
  Table<double> residuals(size, targets.cols());
  residuals.setConstant(std::numeric_limits<double>::quiet_NaN());
  const auto factor = factorized(kernel, inputs, penalty, 1, watch);
  if (!factor) return residuals;
  const Eigen::VectorXd eta = factor->solve(Eigen::VectorXd::Ones(size));
  const Table<double> alpha = solve_bordered(*factor, eta, targets);
  const double total = eta.sum();

  // Whole groups are taken about a panel's worth at a time.
  for (std::size_t g = 0, end = 1; end < group_starts.size() && watch.keep_going(); end = g + 1) {
    const Index first = group_starts[g];
    while (end + 1 < group_starts.size() && group_starts[end + 1] - first <= kRows) ++end;
    const Eigen::MatrixXd columns =
        factor->inverse_factor_columns(first, group_starts[end] - first);
    for (; g < end; ++g) {
      const Index start = group_starts[g], count = group_starts[g + 1] - start;
      const auto own = columns.middleCols(start - first, count);
      const auto shares = eta.segment(start, count);
      if (count == 1) {
        residuals.row(start) =
            alpha.row(start) / (own.squaredNorm() - shares.squaredNorm() / total);
      } else {
        const Eigen::MatrixXd block = own.transpose() * own - shares * shares.transpose() / total;
        residuals.middleRows(start, count) = block.ldlt().solve(alpha.middleRows(start, count));
      }
    }
  }
  return residuals;
}

}  // namespace casehard
