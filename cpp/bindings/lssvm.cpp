#include "lssvm/lssvm.hpp"

#include "bindings/bindings.hpp"
#include "lssvm/factor_kernel.hpp"
#include "support/parallel.hpp"

namespace casehard {
namespace {

using View = TableView<double>;

std::optional<Table<double>> fit(int degree, double offset, View inputs, View targets,
                                 double penalty, int threads) {
  require(inputs.rows() == targets.rows());
  std::optional<Table<double>> solution;
  run_watched(py::none(), [&](Watch& watch) {
    solution = fit_lssvm({degree, offset}, inputs, targets, penalty, threads, watch);
  });
  return solution;
}

Table<double> predict(int degree, double offset, View support, View coefficients, View inputs,
                      int threads) {
  require(support.rows() == coefficients.rows() && support.cols() == inputs.cols());
  Table<double> outputs(inputs.rows(), coefficients.cols());
  run_watched(py::none(), [&](Watch& watch) {
    predict_lssvm({degree, offset}, support, coefficients, inputs, threads, watch, outputs);
  });
  return outputs;
}

// A row of flattened residuals for each member, which has a penalty and a scale for each input.
Table<double> held_out(int degree, double offset, View inputs, View targets,
                       const std::vector<Index>& group_starts, const Eigen::VectorXd& penalties,
                       View scales, int threads) {
  require(inputs.rows() == targets.rows() && scales.rows() == penalties.size() &&
          scales.cols() == inputs.cols());
  Table<double> residuals(penalties.size(), targets.size());
  run_watched(py::none(), [&](Watch& watch) {
    parallel_for(penalties.size(), threads, watch, [&](Index member) {
      const Table<double> scaled = inputs * scales.row(member).asDiagonal();
      residuals.row(member) = held_out_residuals({degree, offset}, scaled, targets,
                                                 penalties[member], group_starts, watch)
                                  .reshaped<Eigen::RowMajor>();
    });
  });
  return residuals;
}

FactorKernel checked_kernel(View bases, Index per_factor, View weights, View interactions,
                            const Eigen::VectorXd& damping) {
  require(weights.cols() == bases.rows() && weights.rows() == interactions.rows() &&
          interactions.cols() == bases.rows() && damping.size() == weights.rows() &&
          per_factor > 0 && bases.rows() % per_factor == 0);
  return {bases, weights, interactions, damping, per_factor};
}

Table<double> factor_kernels(View bases, Index per_factor, View weights, View interactions,
                             const Eigen::VectorXd& damping) {
  const FactorKernel kernel = checked_kernel(bases, per_factor, weights, interactions, damping);
  Table<double> values(weights.rows(), bases.cols());
  for (Index member = 0; member < weights.rows(); ++member)
    kernel.evaluate(member, values.row(member).data());
  return values;
}

Table<double> factor_likelihoods(View bases, Index per_factor, View weights, View interactions,
                                 const Eigen::VectorXd& damping, View noise, View targets,
                                 int threads) {
  const FactorKernel kernel = checked_kernel(bases, per_factor, weights, interactions, damping);
  require(noise.rows() == weights.rows() && targets.rows() == weights.rows() &&
          noise.cols() == targets.cols() &&
          bases.cols() == targets.cols() * (targets.cols() + 1) / 2);
  Table<double> terms;
  run_watched(py::none(), [&](Watch& watch) {
    terms = likelihood_terms(kernel, noise, targets, threads, watch);
  });
  return terms;
}

}  // namespace

void bind_lssvm(py::module_& module) {
  module.def("fit_lssvm", &fit);
  module.def("predict_lssvm", &predict);
  module.def("lssvm_residuals", &held_out);
  module.def("factor_kernels", &factor_kernels, WithoutGil());
  module.def("factor_likelihoods", &factor_likelihoods);
}

}  // namespace casehard
