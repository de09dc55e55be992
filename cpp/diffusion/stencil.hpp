#pragma once

#include <vector>

#include "diffusion/assembly.hpp"

namespace casehard {

using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;

// The links over the mass, stored by diagonals for each pack of consecutive rows. Applying it takes
// contiguous loads only, where a compressed-row product would gather.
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
    const Pack* weight = weights_.data();
    for (const int count : diagonal_counts_) {
      const Pack centre = Pack::Map(phi);
      const auto term = [&](int k) { return weight[k] * (Pack::Map(phi + offset[k]) - centre); };
      Pack sum = (term(0) + term(1)) + (term(2) + term(3));
      for (int k = kUnrolled; k < count; ++k) sum += term(k);
      Pack::Map(rate) = sum;
      offset += count;
      weight += count;
      phi += kLanes;
      rate += kLanes;
    }
  }

 private:
  static constexpr int kUnrolled = 4;  // every pack has at least this many diagonals

  std::vector<int> diagonal_counts_;
  std::vector<int> offsets_;
  std::vector<Pack> weights_;
};

}  // namespace casehard
