#pragma once

#include <Eigen/SparseCore>

#include "support/arrays.hpp"

namespace casehard {

// Python validates these arrays; they are trusted here.
struct MeshArrays {
  TableView<double> nodes;  // one or two coordinates; the first is the radius, if there is one
  TableView<int> cells;     // 2, 3 or 4 nodes; a triangle among quadrilaterals repeats its last
  TableView<int> exposed;   // the surface that takes carbon: points in 1D, edges in 2D
  Eigen::Ref<const Eigen::VectorXi> unknown_of_node;  // shared by mirror images; -1 if unused
  int radial_power;  // 0 for a plane, 1 for a body of revolution, 2 for a ball
};

using Links = Eigen::SparseMatrix<double>;

// Linear finite elements with lumped mass:
//   mass_i dC_i/dt = sum_j links_ij (phi_j - phi_i) + area_i inflow_i,
// where phi is the integral of D over C. In phi, the links depend on the mesh alone.
struct Assembly {
  Eigen::ArrayXd mass;
  Eigen::ArrayXd area;
  Links links;  // minus the stiffness matrix, without its diagonal
};

Assembly assemble(const MeshArrays& mesh);

}  // namespace casehard
