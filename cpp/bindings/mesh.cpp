#include "bindings/bindings.hpp"
#include "mesh/search.hpp"

namespace casehard {

void bind_mesh(py::module_& module) {
  py::class_<Segments>(module, "Segments", py::module_local())
      .def(py::init<Table<double>, Table<double>>())
      .def("nearest", &Segments::nearest, WithoutGil())
      .def("exits", &Segments::exits, WithoutGil());
  py::class_<Locator>(module, "Locator", py::module_local())
      .def(py::init([](Table<double> nodes, Table<int> cells) {
        require(nodes.cols() == 2 && cells.cols() >= 3 && within(cells, 0, nodes.rows()));
        const py::gil_scoped_release released;
        return Locator(std::move(nodes), std::move(cells));
      }))
      .def("locate", &Locator::locate, WithoutGil());
  module.def("keep_apart", &keep_apart, WithoutGil());
  module.def("graded_sizes", &graded_sizes, WithoutGil());
}

}  // namespace casehard
