#pragma once

#include <atomic>

#include "network/network.hpp"
#include "support/parallel.hpp"

namespace casehard {

// A trained network with its scaling: inputs go in as (x - centre) / scale, and outputs come back
// the opposite way. The centres and scales are the inputs', then the outputs'.
template <class Scalar>
struct Predictor {
  Layout layout;
  Eigen::Matrix<Scalar, Eigen::Dynamic, 1> weights;
  Eigen::ArrayXd centres, scales;

  // False if an input is not finite.
  template <class Input>
  bool predict(const Input* inputs, Index rows, double* outputs, int threads, Watch& watch) const {
    constexpr Index kRows = Pass<Scalar>::kRows, kTaskRows = 64 * kRows;
    const Index in = layout.inputs(), out = layout.outputs();
    const Eigen::ArrayXd inverse = scales.inverse();
    std::atomic<bool> finite{true};
    parallel_for((rows + kTaskRows - 1) / kTaskRows, threads, watch, [&](Index task) {
      Pass<Scalar> pass(layout);
      for (Index first = task * kTaskRows; first < std::min(rows, (task + 1) * kTaskRows);
           first += kRows) {
        const Index count = std::min(kRows, rows - first);
        for (Index k = 0; k < in; ++k) {
          const Input* source = inputs + first * in + k;
          Scalar* column = &pass.values(0, k);
          const double centre = centres[k], factor = inverse[k];
          for (Index i = 0; i < count; ++i)
            column[i] = static_cast<Scalar>((source[i * in] - centre) * factor);
        }
        if ((pass.inputs() * 0).sum() != 0) finite = false;
        pass.forward(weights.data());
        for (Index k = 0; k < out; ++k) {
          const Scalar* column = &pass.outputs()(0, k);
          for (Index i = 0; i < count; ++i)
            outputs[(first + i) * out + k] = centres[in + k] + scales[in + k] * column[i];
        }
      }
    });
    return finite;
  }
};

}  // namespace casehard
