#include "bindings/bindings.hpp"
#include "meanshift/mean_shift.hpp"

namespace casehard {
namespace {

using View = TableView<double>;

template <class Search>
py::tuple modes(const Search& search) {
  Modes found;
  run_watched(py::none(), [&](Watch& watch) { found = search(watch); });
  return py::make_tuple(std::move(found.centres), std::move(found.numbers), found.iterations);
}

}  // namespace

void bind_meanshift(py::module_& module) {
  py::class_<KdTree>(module, "KdTree", py::module_local())
      .def(py::init([](View points) {
        const py::gil_scoped_release released;
        return KdTree(points);
      }))
      .def("counts",
           [](const KdTree& tree, View centres, double radius) {
             Eigen::VectorXi counts(centres.rows());
             Eigen::VectorXd mean(tree.dimensions());
             run_watched(py::none(), [&](Watch& watch) {
               for (Index i = 0; i < counts.size() && watch.keep_going(); ++i) {
                 counts[i] =
                     static_cast<int>(tree.window(centres.row(i).data(), radius, mean.data()));
               }
             });
             return counts;
           })
      .def("seek_modes",
           [](const KdTree& tree, View seeds, double bandwidth, int iterations, int threads) {
             return modes([&](Watch& watch) {
               return seek_modes(tree, seeds, {bandwidth, iterations, threads}, watch);
             });
           })
      .def("cover", [](const KdTree& tree, View points, const Eigen::VectorXi& order,
                       double bandwidth, int iterations) {
        return modes([&](Watch& watch) {
          return cover(tree, points, order, {bandwidth, iterations, 1}, watch);
        });
      });
  module.def("neighbour_distances", [](View points, Index rank, int threads) {
    Eigen::VectorXd distances;
    run_watched(py::none(), [&](Watch& watch) {
      distances = neighbour_distances(points, rank, threads, watch);
    });
    return distances;
  });
}

}  // namespace casehard
