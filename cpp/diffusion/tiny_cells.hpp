#pragma once

#include <vector>

#include "diffusion/assembly.hpp"

namespace casehard {

// Keeps a few tiny cells from setting the cost of explicit steps, by selective mass scaling
// (Olovsson, Simonsson and Unosson 2005).
//
// The strongest links of the stiffest nodes, divided by a cap, are added to the mass matrix. No
// eigenvalue then exceeds the cap, and the total mass is unchanged. The error is like that of
// lumping the mass on cells of size 2 / sqrt(cap), and arises across the tiny cells only.
class TinyCells {
 public:
  TinyCells() = default;
  // The cap never falls below that of cells of `harmless_size`.
  TinyCells(const Assembly& assembly, double harmless_size);

  // Bounds the eigenvalues of stiffness over mass, in 1/mm^2.
  double spectral_radius() const { return spectral_radius_; }
  const std::vector<int>& nodes() const { return nodes_; }

  // Turns rates under the lumped mass into rates under the scaled mass. `work` has room for
  // nodes().
  void smooth(double* rate, double* work) const {
    for (std::size_t i = 0; i < nodes_.size(); ++i) work[i] = mass_[i] * rate[nodes_[i]];
    for (const Entry& entry : lower_) work[entry.row] -= entry.value * work[entry.column];
    for (std::size_t i = 0; i < nodes_.size(); ++i) work[i] *= inverse_pivots_[i];
    for (auto entry = lower_.rbegin(); entry != lower_.rend(); ++entry) {
      work[entry->column] -= entry->value * work[entry->row];
    }
    for (std::size_t i = 0; i < nodes_.size(); ++i) rate[nodes_[i]] = work[i];
  }

 private:
  struct Entry {
    int row, column;
    double value;
  };

  void factorize(const std::vector<Entry>& added, const Eigen::ArrayXd& mass);

  double spectral_radius_ = 0;
  std::vector<int> nodes_;
  std::vector<double> mass_, inverse_pivots_;
  std::vector<Entry> lower_;  // the L of the scaled mass's LDL', by columns
};

}  // namespace casehard
