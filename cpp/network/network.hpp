// A fully connected network, evaluated on a tile of rows at a time.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "support/tile.hpp"

namespace casehard {

// The weights are stored layer by layer, and in each neuron by neuron: its inputs' weights, then
// its bias.
struct Layout {
  struct Layer {
    Index inputs, outputs;
    bool tansig;
    Index first_weight;
    Index first_value;  // of its inputs among all values; a constant 1 and its outputs follow
    Index first_output() const { return first_value + inputs + 1; }
  };

  Layout(const std::vector<Index>& sizes, const std::vector<bool>& tansig) {
    for (std::size_t l = 0; l + 1 < sizes.size(); ++l) {
      layers.push_back({sizes[l], sizes[l + 1], tansig.at(l), weights, values});
      weights += (sizes[l] + 1) * sizes[l + 1];
      values += sizes[l] + 1;
    }
    values += sizes.back() + 1;
  }

  Index inputs() const { return layers.front().inputs; }
  Index outputs() const { return layers.back().outputs; }

  std::vector<Layer> layers;
  Index weights = 0, values = 0;
};

template <class Scalar>
class Pass {
 public:
  using T = Tile<Scalar>;
  static constexpr Index kRows = T::kRows;
  using Values = Eigen::Matrix<Scalar, kRows, Eigen::Dynamic>;

  explicit Pass(const Layout& layout)
      : values(Values::Ones(kRows, layout.values)), layout_(layout) {}

  auto inputs() { return values.leftCols(layout_.inputs()); }
  auto outputs() {
    return values.middleCols(layout_.layers.back().first_output(), layout_.outputs());
  }
  auto output_slopes() {
    slopes.resize(kRows, layout_.values);
    return slopes.middleCols(layout_.layers.back().first_output(), layout_.outputs());
  }

  void forward(const Scalar* weights) {
    for (const Layout::Layer& layer : layout_.layers) {
      Scalar* out = &values(0, layer.first_output());
      multiply(layer.inputs + 1, &values(0, layer.first_value), weights + layer.first_weight, 1,
               layer.inputs + 1, layer.outputs, out);
      if (layer.tansig) apply_tanh(out, layer.outputs * kRows);
    }
  }

  // From output_slopes() to the slope by each neuron's sum of inputs.
  void backward(const Scalar* weights) {
    for (auto layer = layout_.layers.rbegin(); layer != layout_.layers.rend(); ++layer) {
      if (layer->tansig) {
        slopes.middleCols(layer->first_output(), layer->outputs).array() *=
            1 - values.middleCols(layer->first_output(), layer->outputs).array().square();
      }
      if (layer->first_value == 0) break;
      multiply(layer->outputs, &slopes(0, layer->first_output()), weights + layer->first_weight,
               layer->inputs + 1, 1, layer->inputs, &slopes(0, layer->first_value));
    }
  }

  Values values, slopes;

 private:
  static void multiply(Index depth, const Scalar* a, const Scalar* b, Index depth_step,
                       Index column_step, Index columns, Scalar* c) {
    std::fill(c, c + columns * kRows, Scalar(0));
    Index j = 0;
    const auto sweep = [&](auto width) {
      for (; j + width <= columns; j += width) {
        T::template add<decltype(width)::value>(depth, a, b + j * column_step, depth_step,
                                                column_step, 1, c + j * kRows);
      }
    };
    sweep(std::integral_constant<int, T::kColumns>());
    sweep(std::integral_constant<int, T::kColumns / 2>());
    sweep(std::integral_constant<int, 1>());
  }

  static void apply_tanh(Scalar* x, Index size) {
    if constexpr (std::is_same_v<Scalar, float>) {
      using namespace Eigen::internal;
      for (Index i = 0; i < size; i += T::kPacketSize) {
        pstoreu(x + i, generic_fast_tanh_float(ploadu<typename T::Packet>(x + i)));
      }
    } else {
      auto all = Eigen::ArrayXd::Map(x, size);
      all = 1 - 2 / ((2 * all.min(20.0).max(-20.0)).exp() + 1);
    }
  }

  const Layout& layout_;
};

}  // namespace casehard
