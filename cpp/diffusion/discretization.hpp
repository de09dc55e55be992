#pragma once

#include <vector>

#include "diffusion/stencil.hpp"
#include "diffusion/tiny_cells.hpp"

namespace casehard {

struct SurfaceNode {
  int slot;
  double exposure;  // the rate that a unit inflow everywhere gives here: area over inertia, in 1/mm
  double inertia;   // the mass that inflow has to raise, with what tiny cells tie to it
};

// Everything that depends on the mesh alone. Unknowns are renumbered into slots, which are padded
// to whole packs. Immutable, so threads may share it.
struct Discretization {
  Discretization(const MeshArrays& mesh, double harmless_size);

  Index slots() const { return mass.size(); }
  bool is_chain() const { return to_next.size() > 0; }

  Eigen::VectorXi slot_of_node;  // -1 for an unused node
  Eigen::ArrayXd mass;
  Stencil stencil;
  // Filled if the unknowns form a chain, as in 1D: each one's links over its mass.
  Eigen::ArrayXd to_previous, to_next;
  TinyCells tiny_cells;
  std::vector<SurfaceNode> surface;
  bool tiny_cells_at_surface = false;
  double largest_exposure = 0;
  double exposed_area = 0;
};

}  // namespace casehard
