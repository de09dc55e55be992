#include "bindings/bindings.hpp"
#include "support/interrupt.hpp"

void casehard::throw_if_interrupted() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// CMake builds this once for each instruction set, under that set's name.
PYBIND11_MODULE(CASEHARD_MODULE, module) {
  module.attr("compiler") = CASEHARD_COMPILER;
  module.attr("eigen_version") =
      pybind11::make_tuple(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION);
  module.attr("vector_instructions") = Eigen::SimdInstructionSetsInUse();
  casehard::bind_lssvm(module);
  casehard::bind_meanshift(module);
  casehard::bind_network(module);
  casehard::bind_mesh(module);
  casehard::bind_diffusion(module);
}
