#pragma once

#include <vector>

#include "diffusion/assembly.hpp"

namespace casehard {

using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;

// The links, stored by diagonals for each pack of consecutive rows. Applying it takes
// contiguous loads only, where a compressed-row product would gather. Its speed is set by memory
// traffic, so the links are single precision; they stay symmetric, and so conserve carbon exactly.
class Stencil {
 public:
  // The numbering with the fewer diagonals: the given one or Cuthill and McKee's.
  static Permutation numbering(const Links& links);

  Stencil() = default;
  Stencil(const Links& links, const Eigen::ArrayXd& mass);

  // rate_i = sum_j links_ij (phi_j - phi_i) / mass_i. Both arrays hold whole packs, and `phi` must
  // be finite for one more pack on either side.
  void apply(const double* phi, double* rate) const {
    const int* offset = offsets_.data();
    const float* weight = weights_.data();
    const double* inverse_mass = inverse_mass_.data();
    for (const int count : diagonal_counts_) {
      const Pack centre = Pack::Map(phi);
      Pack sum = Pack::Zero();
      for (int k = 0; k < count; ++k, weight += kLanes) {
        sum += widened(weight) * (Pack::Map(phi + *offset++) - centre);
      }
      Pack::Map(rate) = sum * Pack::Map(inverse_mass);
      phi += kLanes;
      rate += kLanes;
      inverse_mass += kLanes;
    }
  }

 private:
  static EIGEN_ALWAYS_INLINE Pack widened(const float* values) {
    Pack pack;
#if defined(EIGEN_VECTORIZE_AVX512)
    _mm512_storeu_pd(pack.data(), _mm512_cvtps_pd(_mm256_loadu_ps(values)));
#elif defined(EIGEN_VECTORIZE_AVX)
    // Straight from memory: the compiler would load all eight, and then take them apart.
    _mm256_storeu_pd(pack.data(), _mm256_cvtps_pd(_mm_loadu_ps(values)));
    _mm256_storeu_pd(pack.data() + 4, _mm256_cvtps_pd(_mm_loadu_ps(values + 4)));
#else
    for (int lane = 0; lane < kLanes; ++lane) pack[lane] = values[lane];
#endif
    return pack;
  }

  std::vector<int> diagonal_counts_;
  std::vector<int> offsets_;
  std::vector<float> weights_;  // a pack for each diagonal
  Eigen::ArrayXd inverse_mass_;
};

}  // namespace casehard
