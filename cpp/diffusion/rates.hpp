#pragma once

#include <vector>

#include "diffusion/discretization.hpp"
#include "diffusion/kirchhoff.hpp"
#include "diffusion/schedule.hpp"
#include "diffusion/surface.hpp"

namespace casehard {

// Carbon at every slot, less the middle of its range, and the carbon taken in so far. The uptake
// is integrated along with the field, which makes conservation a check and not a definition.
struct State {
  Eigen::ArrayXd carbon;
  double uptake = 0;
};

// Does the same arithmetic on the carbon and on the uptake of several states.
template <class Operation, class... States>
void for_each_field(const Operation& operation, States&... states) {
  operation(states.carbon...);
  operation(states.uptake...);
}

// The derivatives of a chain's rates by its carbon: three diagonals, and the uptake's row.
struct Jacobian {
  Eigen::ArrayXd lower, diagonal, upper, uptake;
};

// The time derivative of the state during one leg.
class Rates {
 public:
  Rates(const Discretization& mesh, const Material& material, const Kirchhoff& kirchhoff);

  // Also lifts the surface of `state` to Acm, if the leg is a boost without a flux limit.
  void begin(const Leg& leg, double lowest_carbon, State& state);
  // Bounds the eigenvalues of the Jacobian from this state to the end of the leg, in 1/s.
  double spectral_radius(const State& state) const;
  void evaluate(double seconds, const State& state, State& rate);

  // For a chain of nodes: the rates, and their derivatives by carbon and by time.
  void linearize(double seconds, const State& state, State& rate, Jacobian& jacobian, State& drift);
  // The error of a step from the last linearization, if a surface node changed its regime in it.
  double switching_error(double seconds, double size, const State& end, State& scratch);
  double evaluations() const { return evaluations_; }

 private:
  double largest_diffusivity(const State& state) const;
  double limit(double celsius) const;
  Surface surface_at(double fraction) const;
  void diffuse(double fraction, const State& state, State& rate);
  double add_inflow(Surface surface, const State& state, State& rate);

  const Discretization& mesh_;
  const Material& material_;
  Kirchhoff kirchhoff_;
  const Leg* leg_ = nullptr;
  double transfer_rate_ = 0, closing_rate_ = 0;
  double lean_diffusivity_ = 0;
  double evaluations_ = 0;
  double diffusivity_ = 0;
  bool can_saturate_ = false;
  std::vector<double> slowing_;
  // A chain's surface nodes keep their regimes from one linearization to the next.
  std::vector<Surface::Regime> regimes_;
  Eigen::ArrayXd phi_, inflow_, work_;
};

}  // namespace casehard
