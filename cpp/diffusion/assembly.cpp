#include "diffusion/assembly.hpp"

#include <cmath>
#include <vector>

#include "mesh/cell.hpp"
#include "support/interrupt.hpp"

namespace casehard {
namespace {

class Assembler {
 public:
  explicit Assembler(const MeshArrays& mesh)
      : mesh_(mesh),
        mass_(Eigen::ArrayXd::Zero(mesh.unknown_of_node.maxCoeff() + 1)),
        area_(Eigen::ArrayXd::Zero(mass_.size())) {}

  Assembly run() {
    const bool line = mesh_.nodes.cols() == 1;
    for (Index i = 0; i < mesh_.cells.rows(); ++i) line ? add_interval(i) : add_cell(i);
    for (Index i = 0; i < mesh_.exposed.rows(); ++i) line ? add_end(i) : add_edge(i);
    Links upper(mass_.size(), mass_.size());
    upper.setFromTriplets(links_.begin(), links_.end());
    links_ = {};
    return {mass_, area_, upper + Links(upper.transpose())};
  }

 private:
  int unknown(int node) const { return mesh_.unknown_of_node[node]; }

  double girth(double radius) const {
    return mesh_.radial_power == 0 ? 1 : mesh_.radial_power == 1 ? radius : radius * radius;
  }

  void link(int a, int b, double weight) {
    const int i = unknown(a), j = unknown(b);
    if (i != j) links_.emplace_back(std::min(i, j), std::max(i, j), weight);
  }

  // Each node owns the volume up to the middle of the interval.
  void add_interval(Index cell) {
    const int a = mesh_.cells(cell, 0), b = mesh_.cells(cell, 1);
    const double start = mesh_.nodes(a, 0), end = mesh_.nodes(b, 0), middle = (start + end) / 2;
    const auto volume = [&](double from, double to) {  // Simpson's rule is exact here
      return (to - from) * (girth(from) + 4 * girth((from + to) / 2) + girth(to)) / 6;
    };
    mass_[unknown(a)] += volume(start, middle);
    mass_[unknown(b)] += volume(middle, end);
    link(a, b, girth(middle) / (end - start));
  }

  void add_end(Index facet) {
    const int node = mesh_.exposed(facet, 0);
    area_[unknown(node)] += girth(mesh_.nodes(node, 0));
  }

  void add_cell(Index index) {
    allow_interrupt(index);
    const Cell cell(mesh_.nodes, mesh_.cells, index);
    Eigen::Matrix4d weights = Eigen::Matrix4d::Zero();
    for (int split = cell.first_split; split < cell.end_split; ++split) {
      for (int half = 0; half < cell.triangles_per_split; ++half) {
        add_triangle(cell, Cell::corners(split, half), weights);
      }
    }
    // A right angle gives a link of rounding size, which would only widen the stencil.
    const double negligible = 1e-11 * weights.cwiseAbs().maxCoeff();
    for (int a = 0; a < 4; ++a) {
      for (int b = 0; b < a; ++b) {
        const double weight = weights(a, b) + weights(b, a);
        if (std::abs(weight) > negligible) link(cell.node[a], cell.node[b], weight);
      }
    }
  }

  // An edge's link is half the cotangent of the opposite angle.
  void add_triangle(const Cell& cell, const Cell::Corners& corners, Eigen::Matrix4d& weights) {
    const double area = cell.area(corners);
    double girths = 0;
    for (const int corner : corners) girths += girth(cell.point[corner].x());
    for (int k = 0; k < 3; ++k) {
      const int a = corners[(k + 1) % 3], b = corners[(k + 2) % 3];
      const Point& apex = cell.point[corners[k]];
      const double half_cotangent = (cell.point[a] - apex).dot(cell.point[b] - apex) / (4 * area);
      weights(a, b) += cell.share() * half_cotangent * girths / 3;
      mass_[unknown(cell.node[corners[k]])] +=
          cell.share() * area * (girths + girth(apex.x())) / 12;
    }
  }

  void add_edge(Index facet) {
    for (int k = 0; k < 2; ++k) {
      const int node = mesh_.exposed(facet, k), other = mesh_.exposed(facet, 1 - k);
      const double length = (mesh_.nodes.row(node) - mesh_.nodes.row(other)).norm();
      area_[unknown(node)] +=
          length * (2 * girth(mesh_.nodes(node, 0)) + girth(mesh_.nodes(other, 0))) / 6;
    }
  }

  const MeshArrays& mesh_;
  Eigen::ArrayXd mass_, area_;
  std::vector<Eigen::Triplet<double>> links_;
};

}  // namespace

Assembly assemble(const MeshArrays& mesh) { return Assembler(mesh).run(); }

}  // namespace casehard
