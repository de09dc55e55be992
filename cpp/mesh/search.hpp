// Geometric queries on a plane mesh and its boundary.
#pragma once

#include <utility>

#include "mesh/box_tree.hpp"
#include "mesh/cell.hpp"

namespace casehard {

// Straight pieces of a boundary, each with the material on its left.
class Segments {
 public:
  // For each query, a distance and the segment that gave it: infinity and -1 if there is none.
  using Hits = std::pair<Eigen::VectorXd, Eigen::VectorXi>;

  Segments(Table<double> starts, Table<double> ends);

  Hits nearest(const TableView<double>& points) const;
  // Where each ray first leaves the material. Directions have unit length.
  Hits exits(const TableView<double>& origins, const TableView<double>& directions) const;

 private:
  Table<double> starts_, ends_;
  BoxTree tree_;
};

class Locator {
 public:
  Locator(Table<double> nodes, Table<int> cells);

  // For each point, four nodes and their interpolation weights. The nodes are -1 outside the mesh.
  std::pair<Table<int>, Table<double>> locate(const TableView<double>& points) const;

 private:
  Table<double> nodes_;
  Table<int> cells_;
  BoxTree tree_;
};

// Goes through the points in order; each one still kept drops the later ones within its radius.
Eigen::Array<bool, Eigen::Dynamic, 1> keep_apart(const TableView<double>& points,
                                                 const Eigen::VectorXd& radii);

// For each point, the least of size + growth * distance over the sources.
Eigen::VectorXd graded_sizes(const TableView<double>& sources, const Eigen::VectorXd& sizes,
                             double growth, const TableView<double>& points);

}  // namespace casehard
