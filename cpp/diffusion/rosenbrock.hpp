#pragma once

#include "diffusion/rates.hpp"
#include "support/watch.hpp"

namespace casehard {

// Linearly implicit steps for a chain of nodes, whose Jacobian is tridiagonal. This is the
// third-order, L-stable ROS3 (Sandu et al., Atmos. Environ. 31, 1997).
class RosenbrockStepper {
 public:
  explicit RosenbrockStepper(Index slots);

  double longest_step() const { return 1e300; }
  // Fills `next`, and returns the largest local error.
  double step(Rates& rates, double start, double size, const State& state, Watch&);
  void begin(Rates& rates, const State& state);
  void accept(const Rates&, State& state) { std::swap(state, next); }

  State rate, next;

 private:
  void factorize(double shift);
  void solve(State& x, double shift) const;

  Jacobian jacobian_;
  Eigen::ArrayXd inverse_pivots_, inward_, outward_;
  State drift_, k1_, k2_, k3_;
  double linearized_at_ = -1;
};

}  // namespace casehard
