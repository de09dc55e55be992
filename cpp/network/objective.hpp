#pragma once

#include <vector>

#include "network/network.hpp"
#include "support/lower_triangle.hpp"

namespace casehard {

struct Rows {
  Index first, count;
};

// A network's mean squared error on rows of a table, with half its gradient, J'r / n, and half its
// Gauss-Newton matrix, J'J / n. Work is cut into fixed pieces, so threads do not change the sums.
template <class Scalar>
class Objective {
 public:
  using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  static constexpr Index kRows = Pass<Scalar>::kRows;

  // Each row of `table` holds scaled inputs, then scaled targets. It must outlive this.
  Objective(Layout shape, const Scalar* table, Index size, int threads)
      : layout(std::move(shape)),
        threads(threads),
        table_(table, size, layout.inputs() + layout.outputs()) {}

  double loss(const Eigen::VectorXd& weights, Rows rows, Eigen::VectorXd* gradient, int team,
              Watch& watch) const {
    const Vector narrow = weights.cast<Scalar>();
    const Index tiles = (rows.count + kRows - 1) / kRows;
    const Index pieces =
        std::clamp<Index>(rows.count * layout.weights / 2000000, 1, std::min<Index>(tiles, 16));
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(gradient ? layout.weights + 1 : 1, pieces);
    parallel_for(pieces, team, watch, [&](Index piece) {
      Pass<Scalar> pass(layout);
      Lanes partial = Lanes::Zero(kLanesWide, sums.rows() - 1);
      for (Index tile = piece * tiles / pieces; tile < (piece + 1) * tiles / pieces; ++tile) {
        if (tile % 256 == 255 && !watch.keep_going()) return;
        const Rows own = load(pass, rows, tile * kRows);
        pass.forward(narrow.data());
        auto residuals = pass.output_slopes();
        residuals.setZero();
        residuals.topRows(own.count) =
            pass.outputs().topRows(own.count) -
            table_.block(own.first, layout.inputs(), own.count, layout.outputs());
        sums(0, piece) += residuals.squaredNorm();
        if (!gradient) continue;
        pass.backward(narrow.data());
        add_gradient(pass, partial.data());
      }
      sums.col(piece).tail(partial.cols()) = partial.colwise().sum().template cast<double>();
    });
    const Eigen::VectorXd means = sums.rowwise().sum() / (rows.count * layout.outputs());
    if (gradient) *gradient = means.tail(layout.weights);
    return means[0];
  }

  // The Jacobian exists only a few hundred rows at a time. The result is J'J, not yet over n.
  void curvature(const Eigen::VectorXd& weights, Rows rows, LowerTriangle<Scalar>& matrix,
                 Watch& watch) const {
    const Vector narrow = weights.cast<Scalar>();
    const Index block_size = matrix.panels() * kRows * kDepth;
    const Index blocks = (rows.count + kDepth - 1) / kDepth * layout.outputs();
    const Index at_once = std::min(blocks, std::max<Index>(8, 200000 / block_size));
    const int team =
        rows.count * layout.outputs() * layout.weights * layout.weights > 50000000 ? threads : 1;
    Vector jacobian(at_once * block_size);
    matrix.values.setZero();
    for (Index first = 0; first < blocks && watch.keep_going(); first += at_once) {
      const Index count = std::min(at_once, blocks - first);
      parallel_for(count, team, watch, [&](Index b) {
        fill_block(narrow, rows, (first + b) / layout.outputs() * kDepth,
                   (first + b) % layout.outputs(), matrix.panels(), &jacobian[b * block_size]);
      });
      parallel_for(matrix.panels(), team, watch, [&](Index from_last) {
        for (Index b = 0; b < count; ++b)
          matrix.add_products(matrix.panels() - 1 - from_last, &jacobian[b * block_size], kDepth);
      });
    }
  }

  Index size() const { return table_.rows(); }

  const Layout layout;
  const int threads;

 private:
  // Rows of the Jacobian in one block: two panels of them fit the first-level cache.
  static constexpr Index kDepth = 96;

  static constexpr int kLanesWide = Tile<Scalar>::kPacketSize;
  using Lanes = Eigen::Array<Scalar, kLanesWide, Eigen::Dynamic>;

  // Each weight keeps a register's worth of partial sums, which are added up only at the end.
  void add_gradient(const Pass<Scalar>& pass, Scalar* sums) const {
    using Lane = Eigen::Array<Scalar, kLanesWide, 1>;
    static_assert(Tile<Scalar>::kPackets == 3);
    const auto third = [](const Scalar* column, int i) {
      return Lane::Map(column + i * kLanesWide);
    };
    for (const Layout::Layer& layer : layout.layers) {
      for (Index j = 0; j < layer.outputs; ++j) {
        const Scalar* slope = &pass.slopes(0, layer.first_output() + j);
        const Lane a = third(slope, 0), b = third(slope, 1), c = third(slope, 2);
        const Scalar* value = &pass.values(0, layer.first_value);
        for (Index k = layer.inputs; k >= 0; --k, value += kRows, sums += kLanesWide) {
          Lane::Map(sums) += a * third(value, 0) + b * third(value, 1) + c * third(value, 2);
        }
      }
    }
  }

  Rows load(Pass<Scalar>& pass, Rows rows, Index offset) const {
    const Index count = std::clamp<Index>(rows.count - offset, 0, kRows);
    if (count > 0)
      pass.inputs().topRows(count) = table_.block(rows.first + offset, 0, count, layout.inputs());
    return {rows.first + offset, count};
  }

  // One output's derivatives at kDepth rows, laid out as LowerTriangle::add_products reads them.
  void fill_block(const Vector& weights, Rows rows, Index offset, Index output, Index panels,
                  Scalar* block) const {
    Pass<Scalar> pass(layout);
    Vector row = Vector::Zero(panels * kRows), values(layout.values);
    for (Index start = 0; start < kDepth; start += kRows) {
      const Index count = load(pass, rows, offset + start).count;
      pass.forward(weights.data());
      pass.output_slopes().setZero();
      pass.output_slopes().col(output).head(count).setOnes();
      pass.backward(weights.data());
      for (Index i = 0; i < kRows; ++i) {
        values = pass.values.row(i);
        for (const Layout::Layer& layer : layout.layers) {
          const Index width = layer.inputs + 1;
          const Scalar* source = &values[layer.first_value];
          for (Index j = 0; j < layer.outputs; ++j) {
            const Scalar slope = pass.slopes(i, layer.first_output() + j);
            Scalar* target = &row[layer.first_weight + j * width];
            for (Index k = 0; k < width; ++k) target[k] = slope * source[k];
          }
        }
        for (Index p = 0; p < panels; ++p) {
          // Products of tinier values would be slow subnormal numbers; adding and taking off a
          // small constant rounds them to zero.
          using Column = typename Tile<Scalar>::Column;
          Column::Map(block + (p * kDepth + start + i) * kRows) =
              (Column::Map(&row[p * kRows]) + kTiny) - kTiny;
        }
      }
    }
  }

  static constexpr Scalar kTiny = static_cast<Scalar>(1e-9);
  Eigen::Map<const Table<Scalar>> table_;
};

}  // namespace casehard
