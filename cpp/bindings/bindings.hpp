#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "support/arrays.hpp"
#include "support/watch.hpp"

namespace casehard {

namespace py = pybind11;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

// Runs work(watch) without the GIL. Ctrl-C, or an exception from `progress`, stops the work and is
// raised once its threads have ended.
template <class Work>
void run_watched(const py::object& progress, const Work& work) {
  std::optional<py::error_already_set> error;
  Watch watch([&](double fraction) {
    const py::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!progress.is_none()) progress(fraction);
    } catch (py::error_already_set& raised) {
      error = std::move(raised);
    }
    return !error;
  });
  {
    const py::gil_scoped_release released;
    work(watch);
  }
  if (error) throw *error;
}

// Fitted state can come from a file, so shapes are checked before they are trusted.
inline void require(bool shapes_agree) {
  if (!shapes_agree) throw py::value_error("the arrays' shapes do not agree");
}

inline bool within(const Eigen::Ref<const Table<int>>& indices, int low, Index end) {
  return indices.size() == 0 || (indices.minCoeff() >= low && indices.maxCoeff() < end);
}

void bind_lssvm(py::module_& module);
void bind_meanshift(py::module_& module);
void bind_network(py::module_& module);
void bind_mesh(py::module_& module);
void bind_diffusion(py::module_& module);

}  // namespace casehard
