#include "diffusion/kirchhoff.hpp"

#include <Eigen/LU>
#include <algorithm>

namespace casehard {
namespace {

using Square = Eigen::Matrix<double, kLanes, kLanes>;

struct Interpolation {
  Pack points = (Pack::LinSpaced(0.5, kLanes - 0.5) * (EIGEN_PI / kLanes)).cos();
  Square to_monomials;

  Interpolation() {
    Square powers = Square::Ones();
    for (int k = 1; k < kLanes; ++k) powers.col(k) = powers.col(k - 1).array() * points;
    to_monomials = powers.inverse();
  }
};

const Interpolation kInterpolation;

}  // namespace

Kirchhoff::Kirchhoff(const Material& material, double lowest, double highest)
    : middle_((lowest + highest) / 2) {
  const double half_range = std::max((highest - lowest) / 2, 0.05);
  double power = 1;
  for (int k = 0; k < kLanes; ++k) {
    const LawTerms terms = material.terms(middle_ + half_range * kInterpolation.points[k]);
    constant_[k] = terms.constant;
    over_kelvin_[k] = terms.over_kelvin;
    log_[k] = terms.log;
    kelvins_[k] = terms.kelvins;
    integral_scale_[k] = 1 / (power * (k + 1));
    power *= half_range;
  }
}

void Kirchhoff::set_temperature(double celsius) {
  if (celsius == celsius_) return;
  celsius_ = celsius;
  const double inverse = 1 / (celsius + kZeroCelsius);
  const Pack diffusivity = (constant_ + over_kelvin_ * inverse) * (log_ - kelvins_ * inverse).exp();
  coefficients_ =
      kInterpolation.to_monomials.lazyProduct(diffusivity.matrix()).array() * integral_scale_;
}

}  // namespace casehard
