#pragma once

#include <algorithm>
#include <cmath>

#include "support/parallel.hpp"
#include "support/tile.hpp"

namespace casehard {

// The lower half of a symmetric matrix, stored as the tiles read it: in panels of kRows rows, each
// of which ends at the diagonal. Rows past the size are padding.
template <class Scalar>
class LowerTriangle {
 public:
  using T = Tile<Scalar>;
  using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  static constexpr Index kRows = T::kRows;

  explicit LowerTriangle(Index size)
      : size_(size), panels_((size + kRows - 1) / kRows), values(start(panels_)) {}

  Index panels() const { return panels_; }
  Scalar* panel(Index p) { return values.data() + start(p); }
  const Scalar* panel(Index p) const { return values.data() + start(p); }
  Scalar& operator()(Index row, Index column) {
    return panel(row / kRows)[column * kRows + row % kRows];
  }

  // Copies a multiple of a matrix that may have another precision, and so taller panels.
  template <class Other>
  void assign(const LowerTriangle<Other>& other, Scalar factor) {
    constexpr Index kOtherRows = LowerTriangle<Other>::kRows;
    for (Index p = 0; p < panels_; ++p) {
      const Other* source = other.panel(p * kRows / kOtherRows) + p * kRows % kOtherRows;
      for (Index j = 0; j < (p + 1) * kRows; ++j, source += kOtherRows) {
        for (Index i = 0; i < kRows; ++i) panel(p)[j * kRows + i] = factor * source[i];
      }
    }
  }

  // Adds X X' to one panel. `x` holds X's panels in turn, each with `depth` columns.
  void add_products(Index p, const Scalar* x, Index depth) {
    const Scalar* own = x + p * depth * kRows;
    for (Index j = 0; j < (p + 1) * kRows; j += T::kColumns) {
      const Scalar* other = x + (j / kRows) * depth * kRows + j % kRows;
      T::add(depth, own, other, kRows, 1, 1, panel(p) + j * kRows);
    }
  }

  // Adds `shift` to the diagonal and overwrites the matrix with its Cholesky factor. False if it is
  // not positive definite, or if the watch stops.
  bool factorize(Scalar shift, int threads, Watch& watch) {
    for (Index row = 0; row < panels_ * kRows; ++row) {
      for (Index column = 0; row >= size_ && column <= row; ++column) (*this)(row, column) = 0;
      (*this)(row, row) += row < size_ ? shift : 1;
    }
    constexpr Index kBlock = 8;  // panels that stay in cache while the rest stream past
    for (Index first = 0; first < panels_; first += kBlock) {
      const Index end = std::min(first + kBlock, panels_);
      for (Index p = first; p < end; ++p) {
        for (Index q = first; q <= p; ++q) {
          if (!eliminate(p, q)) return false;
        }
      }
      parallel_for(panels_ - end, threads, watch, [&](Index below) {
        for (Index q = first; q < end; ++q) eliminate(end + below, q);
      });
      if (!watch.keep_going()) return false;
    }
    return true;
  }

  // L^-1 right, with the padding left on.
  Vector forward(const Eigen::Ref<const Vector>& right) const {
    Vector x = Vector::Zero(panels_ * kRows);
    x.head(size_) = right;
    for (Index p = 0; p < panels_; ++p) substitute(p, 0, x.data() + p * kRows, x.data());
    return x;
  }

  // `count` columns of L^-1 from column `first` on, less the zero panels above them.
  Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic> inverse_factor_columns(Index first,
                                                                               Index count) const {
    const Index top = first / kRows, height = (panels_ - top) * kRows;
    const Index width = (count + T::kColumns - 1) / T::kColumns * T::kColumns;
    Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic> x(height, width);
    x.setZero();
    x.block(first - top * kRows, 0, count, count).setIdentity();
    Eigen::Matrix<Scalar, kRows, T::kColumns> tile;
    for (Index p = top; p < panels_; ++p) {
      const Index done = (p - top) * kRows;
      for (Index j = 0; j < width; j += T::kColumns) {
        tile = x.block(done, j, kRows, T::kColumns);
        T::add(done, panel(p) + top * kRows * kRows, &x(0, j), 1, height, -1, tile.data());
        for (Index k = 0; k < std::min<Index>(T::kColumns, count - j); ++k)
          substitute(p, p * kRows, &tile(0, k), nullptr);
        x.block(done, j, kRows, T::kColumns) = tile;
      }
    }
    return x;
  }

  // With the factor.
  Vector solve(const Eigen::Ref<const Vector>& right) const {
    using Block = Eigen::Map<const Eigen::Matrix<Scalar, kRows, Eigen::Dynamic>>;
    Vector x = forward(right);
    for (Index p = panels_ - 1; p >= 0; --p) {
      const Block rows(panel(p), kRows, (p + 1) * kRows);
      auto own = x.segment(p * kRows, kRows);
      rows.rightCols(kRows).transpose().template triangularView<Eigen::Upper>().solveInPlace(own);
      x.head(p * kRows).noalias() -= rows.leftCols(p * kRows).transpose() * own;
    }
    return x.head(size_);
  }

 private:
  static Index start(Index p) { return p * (p + 1) / 2 * kRows * kRows; }

  // Solves panel p's rows of L x = right in place. The columns before `first` are done already.
  void substitute(Index p, Index first, Scalar* own, const Scalar* x) const {
    T::template add<1>(p * kRows - first, panel(p), x, 1, 0, -1, own);
    const Scalar* column = panel(p) + p * kRows * kRows;
    for (Index j = 0; j < std::min(kRows, size_ - p * kRows); ++j, column += kRows) {
      const Scalar value = own[j] / column[j];
      T::Column::Map(own) -= value * T::Column::Map(column);
      own[j] = value;
    }
  }

  // Finishes panel p's columns under panel q's diagonal.
  bool eliminate(Index p, Index q) {
    constexpr Index kDepth = 96;  // columns of both panels that fit the first-level cache
    Scalar* own = panel(p);
    const Scalar* other = panel(q);
    const Index first = q * kRows;
    for (Index k = 0; k < first; k += kDepth) {
      for (Index j = 0; j < kRows; j += T::kColumns) {
        T::add(std::min(kDepth, first - k), own + k * kRows, other + k * kRows + j, kRows, 1, -1,
               own + (first + j) * kRows);
      }
    }
    for (Index j = 0; j < kRows; ++j) {
      Scalar* column = own + (first + j) * kRows;
      T::template add<1>(j, own + first * kRows, other + first * kRows + j, kRows, 1, -1, column);
      Scalar pivot = other[(first + j) * kRows + j];
      if (p == q) {
        if (!(pivot > 0)) return false;
        pivot = std::sqrt(pivot);
        std::fill(column, column + j, Scalar(0));
      }
      T::Column::Map(column) *= 1 / pivot;
    }
    return true;
  }

  Index size_, panels_;

 public:
  Vector values;
};

}  // namespace casehard
