#include "meanshift/kd_tree.hpp"

#include <algorithm>
#include <numeric>

#include "support/interrupt.hpp"

namespace casehard {

struct KdTree::Query {
  double limit;
  std::vector<int>* members;
  double* centre;
  double* sum;
  double* lane_sums;  // a pack for each dimension
  Pack lane_counts = Pack::Zero();
  Index count = 0;
};

KdTree::KdTree(const TableView<double>& points)
    : dimensions_(points.cols()),
      padded_((dimensions_ + kLanes - 1) / kLanes * kLanes),
      rows_(points.rows()) {
  std::iota(rows_.begin(), rows_.end(), 0);
  build(points, 0, static_cast<int>(points.rows()));
}

void KdTree::build(const TableView<double>& points, int begin, int end) {
  if ((end - begin) * dimensions_ > 200'000) throw_if_interrupted();
  const std::size_t node = nodes_.size();
  nodes_.push_back({begin, end, static_cast<int>(leaf_starts_.size()) - 1});
  boxes_.resize(boxes_.size() + 3 * padded_);
  double *low = &boxes_[3 * padded_ * node], *high = low + padded_, *sum = high + padded_;
  for (Index k = 0; k < dimensions_; ++k) low[k] = high[k] = points(rows_[begin], k);
  for (int i = begin; i < end; ++i) {
    const double* point = points.row(rows_[i]).data();
    for (Index k = 0; k < dimensions_; ++k) {
      low[k] = std::min(low[k], point[k]);
      high[k] = std::max(high[k], point[k]);
      sum[k] += point[k];
    }
  }
  if (end - begin <= kLeafSize) {
    // A leaf is filled up with points too far away to matter.
    double* leaf = &*leaves_.insert(leaves_.end(), kLeafSize * dimensions_, 1e150);
    for (int i = begin; i < end; ++i) {
      for (Index k = 0; k < dimensions_; ++k) leaf[k * kLeafSize + i - begin] = points(rows_[i], k);
    }
    leaf_starts_.push_back(end);
  } else {
    Index axis = 0;
    (Eigen::ArrayXd::Map(high, dimensions_) - Eigen::ArrayXd::Map(low, dimensions_))
        .maxCoeff(&axis);
    const int middle = split(points, begin, end, axis);
    build(points, begin, middle);
    nodes_[node].second_child = static_cast<int>(nodes_.size());
    build(points, middle, end);
  }
  nodes_[node].end_leaf = static_cast<int>(leaf_starts_.size()) - 1;
}

// Near the median, in whole leaves. Equal values stay on one side where they can, so that the
// boxes of gridded data do not overlap.
int KdTree::split(const TableView<double>& points, int begin, int end, Index axis) {
  const int middle = begin + (end - begin + 2 * kLeafSize - 1) / (2 * kLeafSize) * kLeafSize;
  int* rows = rows_.data();
  std::nth_element(rows + begin, rows + middle, rows + end,
                   [&](int a, int b) { return points(a, axis) < points(b, axis); });
  const double median = points(rows[middle], axis);
  const auto below = std::partition(rows + begin, rows + middle,
                                    [&](int row) { return points(row, axis) < median; }) -
                     rows;
  const auto above = std::partition(rows + middle, rows + end,
                                    [&](int row) { return points(row, axis) == median; }) -
                     rows;
  const int cut = static_cast<int>(middle - below <= above - middle ? below : above);
  return std::min(cut - begin, end - cut) > (end - begin) / 8 ? cut : middle;
}

Index KdTree::window(const double* centre, double radius, double* mean,
                     std::vector<int>* members) const {
  Eigen::ArrayXd work = Eigen::ArrayXd::Zero((2 + kLanes) * padded_);
  Query query{radius * radius, members, &work[0], &work[padded_], &work[2 * padded_]};
  std::copy(centre, centre + dimensions_, query.centre);
  if (members) members->clear();
  search(0, query);
  const Index count = query.count + static_cast<Index>(query.lane_counts.sum());
  for (Index k = 0; k < dimensions_ && count > 0; ++k) {
    mean[k] = (query.sum[k] + Pack::Map(query.lane_sums + k * kLanes).sum()) / count;
  }
  return count;
}

void KdTree::search(int index, Query& query) const {
  const Node& node = nodes_[index];
  const double *low = &boxes_[3 * padded_ * index], *high = low + padded_, *sum = high + padded_;
  Pack nearest = Pack::Zero(), farthest = Pack::Zero();
  for (Index k = 0; k < padded_; k += kLanes) {
    const Pack below = Pack::Map(low + k) - Pack::Map(query.centre + k);
    const Pack above = Pack::Map(query.centre + k) - Pack::Map(high + k);
    nearest += below.max(above).max(0.0).square();
    farthest += below.min(above).square();
  }
  if (nearest.sum() > query.limit * (1 + 1e-12)) return;
  if (farthest.sum() < query.limit * (1 - 1e-12)) {
    for (Index k = 0; k < padded_; k += kLanes) Pack::Map(query.sum + k) += Pack::Map(sum + k);
    query.count += node.end - node.begin;
    if (query.members)
      query.members->insert(query.members->end(), rows_.begin() + node.begin,
                            rows_.begin() + node.end);
  } else if (node.end_leaf - node.first_leaf <= (query.members ? 2 : 4)) {
    for (int leaf = node.first_leaf; leaf < node.end_leaf; ++leaf) search_leaf(leaf, query);
  } else {
    search(index + 1, query);
    search(node.second_child, query);
  }
}

void KdTree::search_leaf(int index, Query& query) const {
  const double* leaf = &leaves_[index * kLeafSize * dimensions_];
  Leaf squares = Leaf::Zero();
  for (Index k = 0; k < dimensions_; ++k)
    squares += (Leaf::Map(leaf + k * kLeafSize) - query.centre[k]).square();
  if (squares.minCoeff() > query.limit) return;
  Leaf inside;
  const double limit = query.limit;
  for (int i = 0; i < kLeafSize; ++i) inside[i] = squares[i] <= limit ? 1.0 : 0.0;
  const auto fold = [](const auto& values) -> Pack {
    return (values.template segment<kLanes>(0) + values.template segment<kLanes>(kLanes)) +
           (values.template segment<kLanes>(2 * kLanes) +
            values.template segment<kLanes>(3 * kLanes));
  };
  query.lane_counts += fold(inside);
  for (Index k = 0; k < dimensions_; ++k)
    Pack::Map(query.lane_sums + k * kLanes) += fold(inside * Leaf::Map(leaf + k * kLeafSize));
  for (int i = leaf_starts_[index]; query.members && i < leaf_starts_[index + 1]; ++i) {
    if (inside[i - leaf_starts_[index]] > 0) query.members->push_back(rows_[i]);
  }
}

}  // namespace casehard
