#include <memory>

#include "bindings/bindings.hpp"
#include "network/levenberg_marquardt.hpp"
#include "network/predict.hpp"

namespace casehard {
namespace {

template <class Scalar>
using Array = py::array_t<Scalar, py::array::c_style>;
using Sizes = std::vector<Index>;

Layout checked_layout(const Sizes& sizes, const std::vector<bool>& tansig) {
  require(sizes.size() > 1 && *std::min_element(sizes.begin(), sizes.end()) > 0);
  return {sizes, tansig};
}

// Keeps the table alive, and the large matrices until they are needed.
template <class Scalar>
struct Trainer {
  Trainer(const Sizes& sizes, const std::vector<bool>& tansig, Array<Scalar> rows, int threads)
      : table(std::move(rows)),
        objective(checked_layout(sizes, tansig), table.data(), table.shape(0), threads) {
    require(table.ndim() == 2 && table.shape(1) == sizes.front() + sizes.back());
  }

  Rows checked(Index weights, Index first, Index count) const {
    require(weights == objective.layout.weights && first >= 0 && count > 0 &&
            first + count <= objective.size());
    return {first, count};
  }

  Eigen::VectorXd losses(TableView<double> population, Index first, Index count) const {
    const Rows rows = checked(population.cols(), first, count);
    Eigen::VectorXd values(population.rows());
    const int threads = population.size() * count > 4000000 ? objective.threads : 1;
    run_watched(py::none(), [&](Watch& watch) {
      parallel_for(values.size(), threads, watch, [&](Index member) {
        values[member] = objective.loss(population.row(member), rows, nullptr,
                                        values.size() > 1 ? 1 : threads, watch);
      });
    });
    return values;
  }

  std::pair<double, Eigen::VectorXd> gradient(const Eigen::VectorXd& weights, Index first,
                                              Index count) const {
    const Rows rows = checked(weights.size(), first, count);
    double loss = 0;
    Eigen::VectorXd half;
    run_watched(py::none(), [&](Watch& watch) {
      loss = objective.loss(weights, rows, &half, objective.threads, watch);
    });
    return {loss, 2 * half};
  }

  py::tuple step(const Eigen::VectorXd& weights, Index first, Index count, Index curvature_rows,
                 double damping, double most_damping, double damping_factor, int refinements) {
    const Rows rows = checked(weights.size(), first, count);
    require(0 < curvature_rows && curvature_rows <= count);
    if (!method) method = std::make_unique<LevenbergMarquardt<Scalar>>(objective);
    StepSummary s{};
    run_watched(py::none(), [&](Watch& watch) {
      s = method->step(weights,
                       {rows, curvature_rows, damping, most_damping, damping_factor, refinements},
                       watch);
    });
    return py::make_tuple(s.weights, s.loss_before, s.loss, s.gradient_size, s.damping);
  }

  Array<Scalar> table;
  Objective<Scalar> objective;
  std::unique_ptr<LevenbergMarquardt<Scalar>> method;
};

template <class Scalar, class Input>
py::object predict(const Predictor<Scalar>& network, const Array<Input>& inputs, int threads) {
  require(inputs.ndim() == 2 && inputs.shape(1) == network.layout.inputs());
  const Index rows = inputs.shape(0);
  py::array_t<double> outputs({rows, network.layout.outputs()});
  double* target = outputs.mutable_data();
  bool finite = false;
  run_watched(py::none(), [&](Watch& watch) {
    finite = network.predict(inputs.data(), rows, target, threads, watch);
  });
  return finite ? py::object(outputs) : py::none();
}

template <class Scalar>
void bind_precision(py::module_& module, const char* trainer, const char* predictor) {
  py::class_<Trainer<Scalar>>(module, trainer, py::module_local())
      .def(py::init<const Sizes&, const std::vector<bool>&, Array<Scalar>, int>())
      .def("losses", &Trainer<Scalar>::losses)
      .def("gradient", &Trainer<Scalar>::gradient)
      .def("step", &Trainer<Scalar>::step);
  py::class_<Predictor<Scalar>>(module, predictor, py::module_local())
      .def(py::init([](const Sizes& sizes, const std::vector<bool>& tansig,
                       const Eigen::VectorXd& weights, const Eigen::ArrayXd& centres,
                       const Eigen::ArrayXd& scales) {
        const Layout layout = checked_layout(sizes, tansig);
        require(weights.size() == layout.weights &&
                centres.size() == sizes.front() + sizes.back() && scales.size() == centres.size());
        return Predictor<Scalar>{layout, weights.cast<Scalar>(), centres, scales};
      }))
      .def("predict", &predict<Scalar, double>)
      .def("predict", &predict<Scalar, float>);
}

}  // namespace

void bind_network(py::module_& module) {
  bind_precision<double>(module, "Trainer", "Predictor");
  bind_precision<float>(module, "SingleTrainer", "SinglePredictor");
}

}  // namespace casehard
