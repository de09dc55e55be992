#include "diffusion/discretization.hpp"

namespace casehard {
namespace {

bool is_tridiagonal(const Links& links) {
  for (Index column = 0; column < links.cols(); ++column) {
    for (Links::InnerIterator link(links, column); link; ++link) {
      if (std::abs(link.index() - column) > 1) return false;
    }
  }
  return true;
}

}  // namespace

Discretization::Discretization(const MeshArrays& mesh, double harmless_size) {
  Assembly assembly = assemble(mesh);
  assembly.links.coeffs() = assembly.links.coeffs().cast<float>().cast<double>();  // as stored
  const Permutation numbering = Stencil::numbering(assembly.links);
  assembly.mass = (numbering * assembly.mass.matrix()).eval();
  assembly.area = (numbering * assembly.area.matrix()).eval();
  Links renumbered;
  renumbered = assembly.links.twistedBy(numbering);
  assembly.links = renumbered.transpose();  // the same matrix, with its indices sorted
  slot_of_node = mesh.unknown_of_node.unaryExpr(
      [&](int unknown) { return unknown < 0 ? -1 : numbering.indices()[unknown]; });

  const Index unknowns = assembly.mass.size();
  mass = Eigen::ArrayXd::Zero((unknowns + kLanes - 1) / kLanes * kLanes);
  mass.head(unknowns) = assembly.mass;
  stencil = Stencil(assembly.links, assembly.mass);
  if (is_tridiagonal(assembly.links)) {
    to_previous = to_next = Eigen::ArrayXd::Zero(slots());
    for (Index slot = 1; slot < unknowns; ++slot) {
      to_previous[slot] = assembly.links.coeff(slot, slot - 1) / mass[slot];
      to_next[slot - 1] = assembly.links.coeff(slot, slot - 1) / mass[slot - 1];
    }
  }
  // Implicit steps do not mind tiny cells.
  tiny_cells = TinyCells(assembly, is_chain() ? 0 : harmless_size);

  Eigen::ArrayXd exposure = assembly.area / assembly.mass, work(tiny_cells.nodes().size());
  tiny_cells.smooth(exposure.data(), work.data());
  for (int slot = 0; slot < unknowns; ++slot) {
    const double area = assembly.area[slot];
    if (area > 0) surface.push_back({slot, exposure[slot], area / exposure[slot]});
  }
  for (const int slot : tiny_cells.nodes()) tiny_cells_at_surface |= assembly.area[slot] > 0;
  largest_exposure = exposure.maxCoeff();
  exposed_area = assembly.area.sum();
}

}  // namespace casehard
