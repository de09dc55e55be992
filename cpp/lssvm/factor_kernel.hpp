// The kernel of ProcessRegressor, for a population of hyperparameters at once.
//
// Each factor f has fixed basis kernels, which the hyperparameters mix into a main effect k_f and
// an interacting part g_f. The whole kernel is the sum of the k_f, plus the products of two g_f,
// plus the products of three or more, each further factor of which is damped.
#pragma once

#include "support/arrays.hpp"
#include "support/watch.hpp"

namespace casehard {

struct FactorKernel {
  TableView<double> bases;  // a row for each factor's each basis, a column for each pair of points
  TableView<double> weights;       // a row for each member, a column for each row of `bases`
  TableView<double> interactions;  // likewise, for g
  Eigen::VectorXd damping;         // for each member
  Index bases_per_factor;

  // One member's kernel at every pair.
  void evaluate(Index member, double* values) const;
};

// The terms of a Gaussian process's likelihood, with a constant mean integrated out. For each
// member: log|H| + log(1' H^-1 1), and the residual quadratic form. H is the kernel plus the
// member's row of `noise`. The pairs are the upper triangle, row by row.
Table<double> likelihood_terms(const FactorKernel& kernel, const TableView<double>& noise,
                               const TableView<double>& targets, int threads, Watch& watch);

}  // namespace casehard
