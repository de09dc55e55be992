#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "support/arrays.hpp"

namespace casehard {

using Point = Eigen::Vector2d;

inline double cross(const Point& a, const Point& b) { return a.x() * b.y() - a.y() * b.x(); }

// A counter-clockwise triangle or quadrilateral, seen as triangles.
//
// A quadrilateral is the mean of its two splits. That is the bilinear element with vertex
// quadrature, which on rectangles of any aspect ratio keeps the maximum principle. A split with a
// sliver or a reversed half is left out.
class Cell {
 public:
  using Corners = std::array<int, 3>;

  Cell(const TableView<double>& nodes, const TableView<int>& cells, Index cell) {
    for (int k = 0; k < 4; ++k) {
      node[k] = cells(cell, std::min<Index>(k, cells.cols() - 1));
      point[k] = nodes.row(node[k]);
    }
    if (node[2] == node[3]) {
      triangles_per_split = 1;
      return;
    }
    const double first = smaller_half(0), second = smaller_half(1);
    if (std::min(first, second) > 0.2 * std::max(first, second)) {
      end_split = 2;
    } else if (second > first) {
      first_split = 1;
      end_split = 2;
    }
  }

  static Corners corners(int split, int half) {
    const int start = split + 2 * half;
    return {start, (start + 1) % 4, (start + 2) % 4};
  }

  double area(const Corners& c) const {
    return 0.5 * cross(point[c[1]] - point[c[0]], point[c[2]] - point[c[0]]);
  }

  double share() const { return 1.0 / (end_split - first_split); }

  std::array<int, 4> node;
  std::array<Point, 4> point;
  int first_split = 0;
  int end_split = 1;
  int triangles_per_split = 2;

 private:
  double smaller_half(int split) const {
    return std::min(area(corners(split, 0)), area(corners(split, 1)));
  }
};

}  // namespace casehard
