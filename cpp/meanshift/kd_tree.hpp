#pragma once

#include <vector>

#include "support/arrays.hpp"

namespace casehard {

// Finds the points within a radius. Each node knows the sum of its points, so a window's mean never
// visits the nodes that lie wholly inside it.
class KdTree {
 public:
  explicit KdTree(const TableView<double>& points);

  // Sets `mean` and returns the number of points, or returns 0. `members`, if given, gets their
  // rows.
  Index window(const double* centre, double radius, double* mean,
               std::vector<int>* members = nullptr) const;

  Index size() const { return static_cast<Index>(rows_.size()); }
  Index dimensions() const { return dimensions_; }

 private:
  static constexpr int kLeafSize = 4 * kLanes;
  using Leaf = Eigen::Array<double, kLeafSize, 1>;

  struct Node {
    int begin, end;  // among rows_
    int first_leaf, end_leaf = 0;
    int second_child = 0;  // the first follows its parent
  };
  struct Query;

  void build(const TableView<double>& points, int begin, int end);
  int split(const TableView<double>& points, int begin, int end, Index axis);
  void search(int node, Query& query) const;
  void search_leaf(int leaf, Query& query) const;

  Index dimensions_, padded_;  // padded to whole packs
  std::vector<int> rows_;
  std::vector<int> leaf_starts_{0};  // among rows_
  std::vector<Node> nodes_;
  std::vector<double> boxes_;   // for each node: the box's low corner, its high corner and the sum
  std::vector<double> leaves_;  // for each leaf: one dimension after the other
};

}  // namespace casehard
