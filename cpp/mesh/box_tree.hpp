#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <numeric>
#include <vector>

#include "support/interrupt.hpp"

namespace casehard {

using Box = Eigen::AlignedBox2d;

// A bounding-box hierarchy. Median splits keep it balanced on strongly graded meshes.
class BoxTree {
 public:
  explicit BoxTree(const std::vector<Box>& boxes) : items_(boxes.size()) {
    std::iota(items_.begin(), items_.end(), 0);
    if (boxes.empty()) return;
    nodes_.reserve(boxes.size() / 2 + 1);
    nodes_.emplace_back();
    build(boxes, 0, 0, static_cast<int>(boxes.size()));
  }

  // Calls visit(item) in every leaf whose score(box) is at most `limit`, lowest score first.
  // `visit` may lower the limit.
  template <class Score, class Visit>
  void search(const Score& score, const double& limit, const Visit& visit) const {
    if (!nodes_.empty()) descend(nodes_[0], score, limit, visit);
  }

 private:
  static constexpr int kLeafSize = 6;

  struct Node {
    Box box;
    int first = 0;  // an item for a leaf, else the first of two adjacent children
    int count = 0;  // zero unless a leaf
  };

  void build(const std::vector<Box>& boxes, int node, int begin, int end) {
    if (end - begin > 100'000) throw_if_interrupted();
    Box centres;
    for (int i = begin; i < end; ++i) {
      nodes_[node].box.extend(boxes[items_[i]]);
      centres.extend(boxes[items_[i]].center());
    }
    if (end - begin <= kLeafSize) {
      nodes_[node].first = begin;
      nodes_[node].count = end - begin;
      return;
    }
    const int axis = centres.sizes().y() > centres.sizes().x(), middle = (begin + end) / 2;
    std::nth_element(
        items_.begin() + begin, items_.begin() + middle, items_.begin() + end,
        [&](int a, int b) { return boxes[a].center()[axis] < boxes[b].center()[axis]; });
    const int child = nodes_[node].first = static_cast<int>(nodes_.size());
    nodes_.resize(nodes_.size() + 2);
    build(boxes, child, begin, middle);
    build(boxes, child + 1, middle, end);
  }

  template <class Score, class Visit>
  void descend(const Node& node, const Score& score, const double& limit,
               const Visit& visit) const {
    if (node.count > 0) {
      for (int i = node.first; i < node.first + node.count; ++i) visit(items_[i]);
      return;
    }
    const Node* children = &nodes_[node.first];
    const double scores[] = {score(children[0].box), score(children[1].box)};
    const int better = scores[1] < scores[0];
    for (const int k : {better, 1 - better}) {
      if (scores[k] <= limit) descend(children[k], score, limit, visit);
    }
  }

  std::vector<int> items_;
  std::vector<Node> nodes_;
};

}  // namespace casehard
