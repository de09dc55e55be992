// Least-squares support vector regression (Suykens et al. 2002), which solves the bordered system
//   [0  1'; 1  K + I / C] [bias; alpha] = [0; y].
#pragma once

#include <optional>
#include <vector>

#include "lssvm/kernel.hpp"
#include "support/watch.hpp"

namespace casehard {

// A row of coefficients for each training row, then one of biases. None if K + I / C is not
// positive definite in floating point.
std::optional<Table<double>> fit_lssvm(const Kernel& kernel, const TableView<double>& inputs,
                                       const TableView<double>& targets, double penalty,
                                       int threads, Watch& watch);

// Without the biases.
void predict_lssvm(const Kernel& kernel, const TableView<double>& support,
                   const TableView<double>& coefficients, const TableView<double>& inputs,
                   int threads, Watch& watch, Eigen::Ref<Table<double>> outputs);

// The residuals of each group of rows under a fit to all the others; NaN if the solve fails.
// Group g is rows group_starts[g] to group_starts[g + 1].
Table<double> held_out_residuals(const Kernel& kernel, const TableView<double>& inputs,
                                 const TableView<double>& targets, double penalty,
                                 const std::vector<Index>& group_starts, Watch& watch);

}  // namespace casehard
