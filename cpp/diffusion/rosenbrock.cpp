#include "diffusion/rosenbrock.hpp"

namespace casehard {
namespace {

constexpr double kGamma[] = {0.435866521508459, 0.24291996454816804, 2.185138002766406};
constexpr double kC21 = -1.0156171083877702, kC31 = 4.07599564525377, kC32 = 9.20767942983308;
constexpr double kWeight[] = {1, 6.1697947043828245, -0.42772256543218573};
constexpr double kError[] = {0.5, -2.907955871680547, 0.2235406989781157};
// The estimate belongs to the embedded second-order result; the step keeps the third-order one.
constexpr double kPessimism = 4;

State zeros(Index slots) { return {Eigen::ArrayXd::Zero(slots)}; }

// Elimination is a chain of dependent operations, so its time is their latency. These two take two
// rows for each link of the chain. kNext is the direction, 1 or -1.

// Of pivot = diagonal - back * forward / previous pivot. Stores the inverses.
template <int kNext>
EIGEN_ALWAYS_INLINE void two_pivots(double shift, const double* diagonal, const double* back,
                                    const double* forward, double* inverses, double& pivot,
                                    double& last_forward) {
  inverses[0] = pivot / ((shift - diagonal[0]) * pivot - back[0] * last_forward);
  pivot = (shift - diagonal[kNext]) - back[kNext] * forward[0] * inverses[0];
  inverses[kNext] = 1 / pivot;
  last_forward = forward[kNext];
}

// Of x += factor * previous x.
template <int kNext>
EIGEN_ALWAYS_INLINE void two_rows(double* x, const double* factor, double& previous) {
  const double first = x[0], near = factor[0], far = factor[kNext];
  x[0] = first + near * previous;
  x[kNext] = previous = (x[kNext] + far * first) + (far * near) * previous;
}

}  // namespace

RosenbrockStepper::RosenbrockStepper(Index slots)
    : rate(zeros(slots)),
      next(rate),
      jacobian_{rate.carbon, rate.carbon, rate.carbon, rate.carbon},
      inverse_pivots_(slots),
      inward_(slots),
      outward_(slots),
      drift_(rate),
      k1_(rate),
      k2_(rate),
      k3_(rate) {}

void RosenbrockStepper::begin(Rates& rates, const State& state) {
  rates.linearize(0, state, rate, jacobian_, drift_);
  linearized_at_ = 0;
}

double RosenbrockStepper::step(Rates& rates, double start, double size, const State& state,
                               Watch&) {
  if (start != linearized_at_) rates.linearize(start, state, rate, jacobian_, drift_);
  linearized_at_ = start;
  const double inverse = 1 / size, shift = inverse / kGamma[0];
  factorize(shift);

  for_each_field([&](auto& k1, auto& f, auto& drift) { k1 = f + (size * kGamma[0]) * drift; }, k1_,
                 rate, drift_);
  solve(k1_, shift);
  for_each_field([](auto& y, auto& y0, auto& k1) { y = y0 + k1; }, next, state, k1_);
  rates.evaluate(start + kGamma[0] * size, next, k3_);
  for_each_field([&](auto& k2, auto& f, auto& k1,
                     auto& drift) { k2 = f + (kC21 * inverse) * k1 + (size * kGamma[1]) * drift; },
                 k2_, k3_, k1_, drift_);
  solve(k2_, shift);
  for_each_field(
      [&](auto& k3, auto& k1, auto& k2, auto& drift) {
        k3 += (kC31 * inverse) * k1 + (kC32 * inverse) * k2 + (size * kGamma[2]) * drift;
      },
      k3_, k1_, k2_, drift_);
  solve(k3_, shift);
  for_each_field([](auto& y, auto& k2, auto& k3) { y += kWeight[1] * k2 + kWeight[2] * k3; }, next,
                 k2_, k3_);
  const auto error = kError[0] * k1_.carbon + kError[1] * k2_.carbon + kError[2] * k3_.carbon;
  const double estimate = error.abs().maxCoeff() / kPessimism;
  // The method never looks at the end of its step.
  return std::max(estimate, rates.switching_error(start + size, size, next, k1_));
}

// Eliminates shift - J from both ends toward the middle: two chains of dependent operations run at
// once, in half the time of one. `inward_` multiplies the row nearer the end, `outward_` the other.
void RosenbrockStepper::factorize(double shift) {
  const Index last = inward_.size() - 1, half = inward_.size() / 2;
  const double *lower = jacobian_.lower.data(), *upper = jacobian_.upper.data();
  const double* diagonal = jacobian_.diagonal.data();
  double* inverses = inverse_pivots_.data();
  double top = 1, bottom = 1, above = 0, below = 0;
  for (Index i = 0, j = last; i < half; i += 2, j -= 2) {
    two_pivots<1>(shift, diagonal + i, lower + i, upper + i, inverses + i, top, above);
    two_pivots<-1>(shift, diagonal + j, upper + j, lower + j, inverses + j, bottom, below);
  }
  inward_ << jacobian_.lower.head(half), jacobian_.upper.tail(half);
  outward_ << jacobian_.upper.head(half), jacobian_.lower.tail(half);
  inward_ *= inverse_pivots_;
  outward_ *= inverse_pivots_;
}

void RosenbrockStepper::solve(State& state, double shift) const {
  const Index last = inward_.size() - 1, half = inward_.size() / 2;
  const double *inward = inward_.data(), *outward = outward_.data();
  state.carbon *= inverse_pivots_;
  double* x = state.carbon.data();
  double top = 0, bottom = 0;
  for (Index i = 0, j = last; i < half; i += 2, j -= 2) {
    two_rows<1>(x + i, inward + i, top);
    two_rows<-1>(x + j, inward + j, bottom);
  }
  // Each half starts back from the other's first row.
  double above = (top + outward[half - 1] * bottom) / (1 - outward[half - 1] * outward[half]);
  double below = bottom + outward[half] * above;
  for (Index i = half - 1, j = half; i > 0; i -= 2, j += 2) {
    two_rows<-1>(x + i, outward + i, below);
    two_rows<1>(x + j, outward + j, above);
  }
  state.uptake = (state.uptake + (jacobian_.uptake * state.carbon).sum()) / shift;
}

}  // namespace casehard
