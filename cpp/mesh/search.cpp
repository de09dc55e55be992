#include "mesh/search.hpp"

#include <limits>

namespace casehard {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Relative slack, so that a point or ray on an edge is not lost to rounding.
constexpr double kSlack = 1e-7;

Box padded(const Box& box) {
  const Point margin = Point::Constant(kSlack * box.sizes().sum());
  return {box.min() - margin, box.max() + margin};
}

std::vector<Box> segment_boxes(const TableView<double>& starts, const TableView<double>& ends) {
  std::vector<Box> boxes(starts.rows());
  for (Index i = 0; i < starts.rows(); ++i) {
    boxes[i] = padded(Box(Point(starts.row(i))).extend(Point(ends.row(i))));
  }
  return boxes;
}

std::vector<Box> cell_boxes(const Table<double>& nodes, const Table<int>& cells) {
  std::vector<Box> boxes(cells.rows());
  for (Index i = 0; i < cells.rows(); ++i) {
    for (const int node : cells.row(i)) boxes[i].extend(Point(nodes.row(node)));
    boxes[i] = padded(boxes[i]);
  }
  return boxes;
}

auto squared_distance_to(const Point& point) {
  return [point](const Box& box) {
    return (box.min() - point).cwiseMax(point - box.max()).cwiseMax(0.0).squaredNorm();
  };
}

// How far a ray goes before it meets the box; NaN, which passes no limit, if it never does.
double entry_distance(const Box& box, const Point& origin, const Point& direction) {
  double enter = 0, leave = kInfinity;
  for (int axis = 0; axis < 2; ++axis) {
    const double low = box.min()[axis] - origin[axis], high = box.max()[axis] - origin[axis];
    if (direction[axis] != 0) {
      enter = std::max(enter, std::min(low / direction[axis], high / direction[axis]));
      leave = std::min(leave, std::max(low / direction[axis], high / direction[axis]));
    } else if (low > 0 || high < 0) {
      leave = -1;
    }
  }
  return enter <= leave ? enter : std::numeric_limits<double>::quiet_NaN();
}

// Adds the interpolation weights of one split; false if neither of its triangles holds the point.
bool add_weights(const Cell& cell, int split, const Point& point, Eigen::Vector4d& weights) {
  for (int half = 0; half < cell.triangles_per_split; ++half) {
    const auto corners = Cell::corners(split, half);
    Eigen::Array3d areas;
    for (int k = 0; k < 3; ++k) {
      areas[k] =
          cross(cell.point[corners[(k + 1) % 3]] - point, cell.point[corners[(k + 2) % 3]] - point);
    }
    if (areas.minCoeff() < -kSlack * areas.sum()) continue;
    areas = areas.max(0.0);
    for (int k = 0; k < 3; ++k) weights[corners[k]] += cell.share() * areas[k] / areas.sum();
    return true;
  }
  return false;
}

}  // namespace

Segments::Segments(Table<double> starts, Table<double> ends)
    : starts_(std::move(starts)), ends_(std::move(ends)), tree_(segment_boxes(starts_, ends_)) {}

Segments::Hits Segments::nearest(const TableView<double>& points) const {
  Eigen::VectorXd squared = Eigen::VectorXd::Constant(points.rows(), kInfinity);
  Eigen::VectorXi found = Eigen::VectorXi::Constant(points.rows(), -1);
  for (Index i = 0; i < points.rows(); ++i) {
    allow_interrupt(i);
    const Point point = points.row(i);
    tree_.search(squared_distance_to(point), squared[i], [&](int segment) {
      const Point start = starts_.row(segment), along = Point(ends_.row(segment)) - start;
      const double fraction = std::clamp((point - start).dot(along) / along.squaredNorm(), 0., 1.);
      const double candidate = (point - start - fraction * along).squaredNorm();
      if (candidate < squared[i]) {
        squared[i] = candidate;
        found[i] = segment;
      }
    });
  }
  return {squared.cwiseSqrt(), found};
}

Segments::Hits Segments::exits(const TableView<double>& origins,
                               const TableView<double>& directions) const {
  Eigen::VectorXd distance = Eigen::VectorXd::Constant(origins.rows(), kInfinity);
  Eigen::VectorXi found = Eigen::VectorXi::Constant(origins.rows(), -1);
  for (Index i = 0; i < origins.rows(); ++i) {
    allow_interrupt(i);
    const Point origin = origins.row(i), direction = directions.row(i);
    const auto score = [&](const Box& box) { return entry_distance(box, origin, direction); };
    tree_.search(score, distance[i], [&](int segment) {
      const Point start = starts_.row(segment), along = Point(ends_.row(segment)) - start;
      const double outward = cross(direction, along);
      if (outward <= kSlack * along.norm()) return;
      const double fraction = cross(start - origin, direction) / outward;
      const double candidate = cross(start - origin, along) / outward;
      if (std::abs(fraction - 0.5) <= 0.5 + kSlack && candidate > 0 && candidate < distance[i]) {
        distance[i] = candidate;
        found[i] = segment;
      }
    });
  }
  return {distance, found};
}

Locator::Locator(Table<double> nodes, Table<int> cells)
    : nodes_(std::move(nodes)), cells_(std::move(cells)), tree_(cell_boxes(nodes_, cells_)) {}

std::pair<Table<int>, Table<double>> Locator::locate(const TableView<double>& points) const {
  Table<int> found = Table<int>::Constant(points.rows(), 4, -1);
  Table<double> weights = Table<double>::Zero(points.rows(), 4);
  for (Index i = 0; i < points.rows(); ++i) {
    allow_interrupt(i);
    const Point point = points.row(i);
    double limit = 0;  // turns negative to end the search
    tree_.search(squared_distance_to(point), limit, [&](int candidate) {
      if (limit < 0) return;
      const Cell cell(nodes_, cells_, candidate);
      Eigen::Vector4d sum = Eigen::Vector4d::Zero();
      for (int split = cell.first_split; split < cell.end_split; ++split) {
        if (!add_weights(cell, split, point, sum)) return;
      }
      found.row(i) = Eigen::RowVector4i(cell.node.data());
      weights.row(i) = sum;
      limit = -1;
    });
  }
  return {found, weights};
}

Eigen::Array<bool, Eigen::Dynamic, 1> keep_apart(const TableView<double>& points,
                                                 const Eigen::VectorXd& radii) {
  const BoxTree tree(segment_boxes(points, points));
  Eigen::Array<bool, Eigen::Dynamic, 1> kept(points.rows());
  kept.setConstant(true);
  for (Index i = 0; i < points.rows(); ++i) {
    allow_interrupt(i);
    if (!kept[i]) continue;
    const Point point = points.row(i);
    const double limit = radii[i] * radii[i];
    tree.search(squared_distance_to(point), limit, [&](int other) {
      if (other > i && (Point(points.row(other)) - point).squaredNorm() < limit) {
        kept[other] = false;
      }
    });
  }
  return kept;
}

Eigen::VectorXd graded_sizes(const TableView<double>& sources, const Eigen::VectorXd& sizes,
                             double growth, const TableView<double>& points) {
  const BoxTree tree(segment_boxes(sources, sources));
  const double smallest = sizes.minCoeff();
  Eigen::VectorXd least = Eigen::VectorXd::Constant(points.rows(), kInfinity);
  for (Index i = 0; i < points.rows(); ++i) {
    allow_interrupt(i);
    const Point point = points.row(i);
    const auto bound = [&](const Box& box) {
      return smallest + growth * box.exteriorDistance(point);
    };
    tree.search(bound, least[i], [&](int source) {
      least[i] =
          std::min(least[i], sizes[source] + growth * (Point(sources.row(source)) - point).norm());
    });
  }
  return least;
}

}  // namespace casehard
