#pragma once

#include <cmath>
#include <utility>

#include "diffusion/rates.hpp"
#include "support/watch.hpp"

namespace casehard {

// Second-order Runge-Kutta-Chebyshev steps (Sommeijer, Shampine and Verwer 1997). A step of s
// evaluations is stable for about 0.6 s^2 over the spectral radius, with no system to solve.
class ChebyshevStepper {
 public:
  explicit ChebyshevStepper(Index slots)
      : rate{Eigen::ArrayXd::Zero(slots)}, next(rate), next_rate_(rate), older_(rate) {}

  void begin(Rates& rates, const State& state) {
    rates.evaluate(0, state, rate);
    spectral_radius_ = rates.spectral_radius(state);
  }

  double longest_step() const { return kStability * kMostStages * kMostStages / spectral_radius_; }

  // Fills `next`, and returns the largest local error. Gives up early if the watch stops.
  double step(Rates& rates, double start, double size, const State& state, Watch& watch) {
    const double needed = std::sqrt(1 + size * spectral_radius_ / kStability);
    const int stages = std::max(2, static_cast<int>(std::ceil(needed)));
    const double w0 = 1 + kDamping / (stages * stages);
    Chebyshev last(w0);
    for (int j = 1; j < stages; ++j) last.advance();
    const double w1 = last.slope / last.curvature;

    Chebyshev chebyshev(w0);
    double b = 1 / (4 * w0 * w0), older_b = b;
    double time = b * w1, older_time = 0;
    older_ = state;
    for_each_field([&](auto& y, auto& y0, auto& f0) { y = y0 + (size * time) * f0; }, next, state,
                   rate);
    for (int j = 2; j <= stages; ++j) {
      if (state.carbon.size() > kWatchedSlots && !watch.keep_going()) return 0;
      rates.evaluate(start + size * time, next, next_rate_);
      const double a = 1 - b * chebyshev.value;
      chebyshev.advance();
      const double new_b = chebyshev.curvature / (chebyshev.slope * chebyshev.slope);
      const double ratio = 2 * new_b / b;
      const double mu = ratio * w0, nu = -new_b / older_b, gain = ratio * w1;
      // Written in differences, so that a node the carbon has not reached stays exactly as it was.
      for_each_field(
          [&](auto& older, auto& y0, auto& y, auto& f0, auto& f) {
            older = y0 + (mu * (y - y0) + nu * (older - y0) + (size * gain) * (f - a * f0));
          },
          older_, state, next, rate, next_rate_);
      std::swap(older_, next);
      older_time = std::exchange(time, mu * time + nu * older_time + gain * (1 - a));
      older_b = std::exchange(b, new_b);
    }
    rates.evaluate(start + size, next, next_rate_);
    return (0.8 * (state.carbon - next.carbon) + (0.4 * size) * (rate.carbon + next_rate_.carbon))
        .abs()
        .maxCoeff();
  }

  void accept(const Rates& rates, State& state) {
    std::swap(state, next);
    std::swap(rate, next_rate_);
    spectral_radius_ = rates.spectral_radius(state);
  }

  State rate, next;

 private:
  // Rounding errors grow as s^2.
  static constexpr int kMostStages = 1000;
  // More damping than the usual 2/13 calms the stiff modes that each new stage excites. The
  // stability factor is 2 (coth(q) / q - 1 / q^2) with q^2 = 2 kDamping.
  static constexpr double kDamping = 1;
  static constexpr double kStability = 0.59;
  // On smaller meshes a whole step is too brief to need a look at the clock.
  static constexpr Index kWatchedSlots = 20000;

  // T_j(x) and its first two derivatives, from j = 1.
  struct Chebyshev {
    explicit Chebyshev(double at) : x(at), value(at) {}

    void advance() {
      older_curvature = std::exchange(curvature, 2 * x * curvature + (4 * slope - older_curvature));
      older_slope = std::exchange(slope, 2 * x * slope + (2 * value - older_slope));
      older_value = std::exchange(value, 2 * x * value - older_value);
    }

    double x, value, slope = 1, curvature = 0;
    double older_value = 1, older_slope = 0, older_curvature = 0;
  };

  State next_rate_, older_;
  double spectral_radius_ = 0;
};

}  // namespace casehard
