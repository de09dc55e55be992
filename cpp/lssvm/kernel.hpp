#pragma once

#include "support/tile.hpp"

namespace casehard {

// Python scales each input by its width beforehand.
struct Kernel {
  using Column = Tile<double>::Column;
  static constexpr Index kRows = Tile<double>::kRows;

  int degree;  // 0 for exp(-|a - b|^2 / 2), else (a . b + offset)^degree
  double offset;

  // Up to kRows points from `first` on, with one point to a row and zeros for the rest.
  using Points = Eigen::Array<double, kRows, Eigen::Dynamic>;
  static Points gather(const TableView<double>& points, Index first) {
    const Index count = std::min(kRows, points.rows() - first);
    Points block = Points::Zero(kRows, points.cols());
    block.topRows(count) = points.middleRows(first, count);
    return block;
  }

  EIGEN_ALWAYS_INLINE Column operator()(const Points& block, const double* other) const {
    Column sum = Column::Zero();
    if (degree == 0) {
      for (Index k = 0; k < block.cols(); ++k) sum += (block.col(k) - other[k]).square();
      // Smaller values change nothing, and their products would be slow subnormal numbers.
      return (-0.5 * sum).max(-100.0).exp();
    }
    for (Index k = 0; k < block.cols(); ++k) sum += block.col(k) * other[k];
    Column power = sum += offset;
    for (int k = 1; k < degree; ++k) power *= sum;
    return power;
  }
};

}  // namespace casehard
