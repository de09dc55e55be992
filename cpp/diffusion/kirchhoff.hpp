#pragma once

#include "diffusion/material.hpp"
#include "support/arrays.hpp"

namespace casehard {

// The Kirchhoff variable phi, the integral of D over C, as a polynomial in C - middle.
//
// D is interpolated at Chebyshev points across the carbon range of one run, so every law costs the
// same and no exponential is taken for each node.
class Kirchhoff {
 public:
  Kirchhoff(const Material& material, double lowest, double highest);

  double middle() const { return middle_; }
  bool diffusivity_is_positive() const { return (constant_ > 0).all(); }
  void set_temperature(double celsius);

  // Both arrays hold whole packs.
  void apply(const double* centred_carbon, double* phi, Index size) const {
    const Pack c = coefficients_;
    for (Index i = 0; i < size; i += kLanes) {
      const Pack x = Pack::Map(centred_carbon + i);
      Pack::Map(phi + i) = x * polynomial(c, x);
    }
  }

  void diffusivity(const double* centred_carbon, double* values, Index size) const {
    const Pack c = coefficients_ * Pack{1, 2, 3, 4, 5, 6, 7, 8};
    for (Index i = 0; i < size; i += kLanes) {
      Pack::Map(values + i) = polynomial(c, Pack::Map(centred_carbon + i));
    }
  }

 private:
  static EIGEN_ALWAYS_INLINE Pack polynomial(const Pack& c, const Pack& x) {
    // Two chains of Horner's scheme, which run at once.
    const Pack x2 = x * x;
    const Pack even = ((c[6] * x2 + c[4]) * x2 + c[2]) * x2 + c[0];
    const Pack odd = ((c[7] * x2 + c[5]) * x2 + c[3]) * x2 + c[1];
    return odd * x + even;
  }

  double middle_;
  double celsius_ = -kZeroCelsius;
  Pack constant_, over_kelvin_, log_, kelvins_;  // the law's terms at the Chebyshev points
  Pack integral_scale_;
  Pack coefficients_;  // of x^1 to x^8
};

}  // namespace casehard
