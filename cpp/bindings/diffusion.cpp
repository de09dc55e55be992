#include <atomic>
#include <cstring>

#include "bindings/bindings.hpp"
#include "diffusion/shift.hpp"
#include "diffusion/solve.hpp"
#include "support/parallel.hpp"

namespace casehard {
namespace {

constexpr Index kSummarySize = sizeof(Summary) / sizeof(double);

// Columns: atmosphere, seconds, celsius from and to, potential from and to, flux.
Recipe make_recipe(const std::vector<std::array<double, 7>>& rows) {
  Recipe recipe;
  for (const auto& row : rows) {
    const auto atmosphere = static_cast<Atmosphere>(static_cast<int>(row[0]));
    recipe.stages.push_back({atmosphere, row[1], {row[2], row[3]}, {row[4], row[5]}, row[6]});
  }
  return recipe;
}

Material make_material(const std::array<double, 9>& a, int law, const std::array<double, 4>& own,
                       double diffusivity_scale, double beta, double potential_offset,
                       bool alloy_factor, bool saturation) {
  return {{a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]},
          static_cast<Law>(law),
          {own[0], own[1], own[2], own[3]},
          diffusivity_scale,
          beta,
          potential_offset,
          alloy_factor,
          saturation};
}

py::tuple solve_one(const Discretization& mesh, const Recipe& recipe, const Material& material,
                    double tolerance, const py::object& progress) {
  py::array_t<double> carbon(mesh.slot_of_node.size());
  double* field = carbon.mutable_data();
  Summary s{};
  run_watched(progress,
              [&](Watch& watch) { s = solve(mesh, recipe, material, {tolerance}, watch, field); });
  return py::make_tuple(
      carbon, py::make_tuple(s.status, s.steps, s.evaluations, s.inflow, s.gain, s.potential_excess,
                             s.potential_seconds, s.surface_excess, s.surface_seconds));
}

// solve_row(i, watch, field) gives row i's summary.
template <class SolveRow>
py::tuple solve_rows(Index count, Index nodes, int threads, const py::object& progress,
                     const SolveRow& solve_row) {
  py::array_t<double> carbon({count, nodes}), summaries({count, kSummarySize});
  double *fields = carbon.mutable_data(), *rows = summaries.mutable_data();
  run_watched(progress, [&](Watch& watch) {
    std::atomic<Index> done{0};
    parallel_for(count, threads, watch, [&](Index i) {
      const Summary summary = solve_row(i, watch, fields + i * nodes);
      std::memcpy(rows + i * kSummarySize, &summary, sizeof summary);
      watch.report(static_cast<double>(++done) / count);
    });
  });
  return py::make_tuple(carbon, summaries);
}

py::tuple solve_many(const Discretization& mesh, const std::vector<const Recipe*>& recipes,
                     const std::vector<const Material*>& materials, double tolerance, int threads,
                     const py::object& progress) {
  require(recipes.size() == materials.size());
  return solve_rows(static_cast<Index>(recipes.size()), mesh.slot_of_node.size(), threads, progress,
                    [&](Index i, Watch& watch, double* field) {
                      return solve(mesh, *recipes[i], *materials[i], {tolerance, nullptr, false},
                                   watch, field);
                    });
}

py::tuple solve_shifted(const Discretization& mesh, const Recipe& recipe, const Material& material,
                        TableView<double> shifts, double tolerance, int threads,
                        const py::object& progress) {
  require(shifts.cols() == sizeof(Shift) / sizeof(double));
  return solve_rows(shifts.rows(), mesh.slot_of_node.size(), threads, progress,
                    [&](Index i, Watch& watch, double* field) {
                      Shift shift;
                      std::memcpy(&shift, shifts.row(i).data(), sizeof shift);
                      return solve(mesh, shift.of(recipe), shift.of(material),
                                   {tolerance, nullptr, false}, watch, field);
                    });
}

std::pair<Table<double>, double> solve_history(const Discretization& mesh, const Recipe& recipe,
                                               const Material& material, double tolerance,
                                               const Eigen::VectorXd& seconds,
                                               const Eigen::VectorXi& nodes) {
  History history{seconds, nodes, Table<double>(seconds.size(), nodes.size())};
  Eigen::VectorXd last(mesh.slot_of_node.size());
  double status = 0;
  run_watched(py::none(), [&](Watch& watch) {
    status = solve(mesh, recipe, material, {tolerance, &history}, watch, last.data()).status;
  });
  return {std::move(history.carbon), status};
}

}  // namespace

void bind_diffusion(py::module_& module) {
  py::class_<Recipe>(module, "Recipe", py::module_local()).def(py::init(&make_recipe));
  py::class_<Material>(module, "Material", py::module_local())
      .def(py::init(&make_material))
      .def("diffusivity", &Material::diffusivity)
      .def("equilibrium", &Material::equilibrium)
      .def("acm", &Material::acm);
  py::class_<Discretization>(module, "Discretization", py::module_local())
      .def(py::init([](TableView<double> nodes, TableView<int> cells, TableView<int> exposed,
                       Eigen::Ref<const Eigen::VectorXi> unknown_of_node, int radial_power,
                       double harmless_size) {
        require(unknown_of_node.size() == nodes.rows() && cells.cols() > nodes.cols() &&
                exposed.cols() == nodes.cols() && within(cells, 0, nodes.rows()) &&
                within(exposed, 0, nodes.rows()));
        const py::gil_scoped_release released;
        return Discretization({nodes, cells, exposed, unknown_of_node, radial_power},
                              harmless_size);
      }));
  module.def("case_scales", [](const Recipe& recipe, const Material& material) {
    const CaseScales scales = case_scales(recipe, material);
    return std::pair(scales.skin, scales.depth);
  });
  module.def("solve", &solve_one);
  module.def("solve_many", &solve_many);
  module.def("solve_shifted", &solve_shifted);
  module.def("solve_history", &solve_history);
}

}  // namespace casehard
