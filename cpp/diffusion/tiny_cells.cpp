#include "diffusion/tiny_cells.hpp"

#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>

#include "support/interrupt.hpp"

namespace casehard {
namespace {

// A node in the scalar sparse solve costs about this many in the vectorised stencil.
constexpr double kScaledNodeCost = 12;

// The work of explicit steps grows as the square root of the cap.
double cheapest_cap(const Eigen::ArrayXd& radii, double lowest) {
  const auto cost = [&](double cap) {
    return std::sqrt(cap) * (radii.size() + kScaledNodeCost * (radii > cap).count());
  };
  double best = radii.maxCoeff(), best_cost = 0.8 * cost(best);  // leave a small gain alone
  for (double cap = best / 1.5; cap >= lowest; cap /= 1.5) {
    if (const double candidate = cost(cap); candidate < best_cost) {
      best = cap;
      best_cost = candidate;
    }
  }
  return best;
}

// Collatz and Wielandt: for any positive x, no eigenvalue of A exceeds the largest (|A| x)_i / x_i.
// Power iterations from x = 1 tighten Gershgorin's bound, by a third on a graded mesh.
double tightened_radius(const Assembly& assembly, const Eigen::ArrayXd& radii) {
  Eigen::ArrayXd x = Eigen::ArrayXd::Ones(radii.size()), image = radii;
  for (int iteration = 0; iteration < 12; ++iteration) {
    if (radii.size() > 100'000) throw_if_interrupted();
    x = (image / image.maxCoeff()).max(1e-100);
    image = radii / 2 * x + (assembly.links.cwiseAbs() * x.matrix()).array() / assembly.mass;
  }
  return (image / x).maxCoeff();
}

}  // namespace

TinyCells::TinyCells(const Assembly& assembly, double harmless_size) {
  const Links& links = assembly.links;
  // Gershgorin's bound for each row.
  const Eigen::ArrayXd radii =
      2 * (links.cwiseAbs() * Eigen::VectorXd::Ones(links.cols())).array() / assembly.mass;
  spectral_radius_ = cheapest_cap(radii, 4 / (harmless_size * harmless_size));

  std::vector<Entry> added, own;
  for (int node = 0; node < radii.size(); ++node) {
    if (radii[node] <= spectral_radius_) continue;
    own.clear();
    for (Links::InnerIterator link(links, node); link; ++link) {
      own.push_back({std::max(node, link.index()), std::min(node, link.index()),
                     std::abs(link.value()) / spectral_radius_});
    }
    std::sort(own.begin(), own.end(), [](auto& a, auto& b) { return a.value > b.value; });
    double excess = (radii[node] / spectral_radius_ - 1) * assembly.mass[node] / 2;
    for (auto link = own.begin(); link != own.end() && excess > 0; ++link) {
      added.push_back(*link);
      excess -= link->value;
    }
  }
  const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
  std::sort(added.begin(), added.end(), [&](auto& a, auto& b) { return place(a) < place(b); });
  added.erase(std::unique(added.begin(), added.end(),
                          [&](auto& a, auto& b) { return place(a) == place(b); }),
              added.end());
  if (added.empty()) {
    spectral_radius_ = tightened_radius(assembly, radii);
  } else {
    factorize(added, assembly.mass);
  }
}

void TinyCells::factorize(const std::vector<Entry>& added, const Eigen::ArrayXd& mass) {
  std::vector<int> members, local(mass.size(), -1);
  std::vector<Eigen::Triplet<double>> entries;
  for (const auto& [row, column, value] : added) {
    for (const int node : {column, row}) {
      if (local[node] < 0) {
        local[node] = static_cast<int>(members.size());
        members.push_back(node);
        entries.emplace_back(local[node], local[node], mass[node]);
      }
      entries.emplace_back(local[node], local[node], value);
    }
    entries.emplace_back(std::max(local[row], local[column]), std::min(local[row], local[column]),
                         -value);
  }
  const auto size = static_cast<Index>(members.size());
  Links scaled_mass(size, size);
  scaled_mass.setFromTriplets(entries.begin(), entries.end());
  const Eigen::SimplicialLDLT<Links> factors(scaled_mass);

  const Eigen::VectorXd pivots = factors.vectorD();
  const Links& lower = factors.matrixL().nestedExpression();
  for (int column = 0; column < size; ++column) {
    nodes_.push_back(members[factors.permutationPinv().indices()[column]]);
    mass_.push_back(mass[nodes_.back()]);
    inverse_pivots_.push_back(1 / pivots[column]);
    for (Links::InnerIterator entry(lower, column); entry; ++entry) {
      lower_.push_back({entry.index(), column, entry.value()});
    }
  }
}

}  // namespace casehard
