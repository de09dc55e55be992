#include "diffusion/stencil.hpp"

#include <algorithm>
#include <utility>

#include "support/interrupt.hpp"

namespace casehard {
namespace {

// The distinct column-minus-row offsets in one pack of rows, under a numbering and its inverse.
void find_offsets(const Links& links, const Permutation& numbering, const Permutation& inverse,
                  int first_row, std::vector<int>& offsets) {
  allow_interrupt(first_row / kLanes);
  offsets.clear();
  for (int row = first_row; row < std::min<Index>(first_row + kLanes, links.rows()); ++row) {
    for (Links::InnerIterator link(links, inverse.indices()[row]); link; ++link) {
      offsets.push_back(numbering.indices()[link.index()] - row);
    }
  }
  std::sort(offsets.begin(), offsets.end());
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
}

std::size_t count_diagonals(const Links& links, const Permutation& numbering) {
  const Permutation inverse = numbering.inverse();
  std::vector<int> offsets;
  std::size_t count = 0;
  for (int row = 0; row < links.rows(); row += kLanes) {
    find_offsets(links, numbering, inverse, row, offsets);
    count += offsets.size();
  }
  return count;
}

Permutation identity(Index size) {
  Permutation same(size);
  same.setIdentity();
  return same;
}

// Breadth first, with a node's new neighbours in the order that continues the current front.
Permutation cuthill_mckee(const Links& links) {
  Permutation numbering(links.rows());
  auto& number = numbering.indices();
  number.setConstant(-1);
  std::vector<int> order;
  std::vector<std::pair<int, int>> fresh;
  const auto latest_neighbour = [&](int node) {
    int latest = -1;
    for (Links::InnerIterator link(links, node); link; ++link) {
      latest = std::max(latest, number[link.index()]);
    }
    return latest;
  };
  const auto append = [&](int node) {
    number[node] = static_cast<int>(order.size());
    order.push_back(node);
  };
  for (int seed = 0, head = 0; seed < links.rows(); ++seed) {
    if (number[seed] < 0) append(seed);
    for (; head < static_cast<int>(order.size()); ++head) {
      allow_interrupt(head);
      while (true) {
        fresh.clear();
        for (Links::InnerIterator link(links, order[head]); link; ++link) {
          if (number[link.index()] < 0)
            fresh.emplace_back(latest_neighbour(link.index()), link.index());
        }
        if (fresh.empty()) break;
        append(std::max_element(fresh.begin(), fresh.end())->second);
      }
    }
  }
  return numbering;
}

}  // namespace

Permutation Stencil::numbering(const Links& links) {
  Permutation given = identity(links.rows());
  const std::size_t diagonals = count_diagonals(links, given);
  const bool nearly_full = diagonals * kLanes < 1.4 * links.nonZeros();
  if (nearly_full) return given;
  Permutation banded = cuthill_mckee(links);
  return count_diagonals(links, banded) < diagonals ? banded : given;
}

Stencil::Stencil(const Links& links, const Eigen::ArrayXd& mass) {
  const Permutation same = identity(links.rows());
  std::vector<int> offsets;
  for (int row = 0; row < links.rows(); row += kLanes) {
    find_offsets(links, same, same, row, offsets);
    offsets_.insert(offsets_.end(), offsets.begin(), offsets.end());
    diagonal_counts_.push_back(static_cast<int>(offsets.size()));
  }
  weights_.assign(offsets_.size() * kLanes, 0);
  inverse_mass_.setZero(diagonal_counts_.size() * kLanes);
  inverse_mass_.head(mass.size()) = mass.inverse();
  auto begin = offsets_.begin(), end = begin;
  for (int row = 0; row < links.rows(); ++row) {
    if (row % kLanes == 0) begin = std::exchange(end, end + diagonal_counts_[row / kLanes]);
    for (Links::InnerIterator link(links, row); link; ++link) {
      const auto diagonal = std::find(begin, end, link.index() - row) - offsets_.begin();
      weights_[diagonal * kLanes + row % kLanes] = static_cast<float>(link.value());
    }
  }
}

}  // namespace casehard
