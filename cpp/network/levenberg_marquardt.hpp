#pragma once

#include <vector>

#include "network/objective.hpp"

namespace casehard {

struct StepOptions {
  Rows rows;             // for the gradient, and to accept the step
  Index curvature_rows;  // the first so many of them
  double damping;
  double most_damping;
  double damping_factor;
  int refinements;
};

struct StepSummary {
  Eigen::VectorXd weights;
  double loss_before, loss;  // equal if no step could be found
  double gradient_size;
  double damping;
};

// One iteration of Levenberg-Marquardt: solve (J'J / n + damping I) step = -J'r / n, with more
// damping until the loss falls. A failed factorisation counts as a rejected step.
//
// On a large table J'J comes from a sample, and its factor costs far more than a gradient. So the
// step may be shortened, and is then refined by L-BFGS with that factor as the preconditioner.
template <class Scalar>
class LevenbergMarquardt {
 public:
  explicit LevenbergMarquardt(const Objective<Scalar>& objective)
      : objective_(objective),
        curvature_(objective.layout.weights),
        factor_(objective.layout.weights) {}

  StepSummary step(const Eigen::VectorXd& weights, const StepOptions& options, Watch& watch) {
    const auto evaluate = [&](Eigen::VectorXd at) {
      Point point{std::move(at), {}, 0};
      point.loss =
          objective_.loss(point.weights, options.rows, &point.gradient, objective_.threads, watch);
      return point;
    };
    const Point start = evaluate(weights);
    StepSummary summary{weights, start.loss, start.loss, start.gradient.norm(), options.damping};
    objective_.curvature(weights, {options.rows.first, options.curvature_rows}, curvature_, watch);
    const double per_row = 1.0 / (options.curvature_rows * objective_.layout.outputs());

    for (double& damping = summary.damping; damping <= options.most_damping && watch.keep_going();
         damping *= options.damping_factor) {
      factor_.assign(curvature_, per_row);
      if (!factor_.factorize(damping, weights.size() > 600 ? objective_.threads : 1, watch))
        continue;
      Point point = start;
      const double reach = descend(point, options.refinements, evaluate, watch);
      if (reach == 0) continue;
      summary.weights = point.weights;
      summary.loss = point.loss;
      damping *= reach > 0.05 ? 1 / options.damping_factor : options.damping_factor;
      break;
    }
    return summary;
  }

 private:
  struct Point {
    Eigen::VectorXd weights, gradient;
    double loss;
  };
  struct Secant {
    Eigen::VectorXd step, change;
    double share = 0;
  };

  // Returns the share of the first step that lowered the loss, or 0 if none did.
  template <class Evaluate>
  double descend(Point& point, int refinements, const Evaluate& evaluate, Watch& watch) const {
    std::vector<Secant> secants;
    double reach = 0, scale = 1;
    for (int left = refinements + 1; left > 0 && watch.keep_going();) {
      // Nocedal's two loops.
      Eigen::VectorXd direction = point.gradient;
      for (auto s = secants.rbegin(); s != secants.rend(); ++s) {
        s->share = s->step.dot(direction) / s->step.dot(s->change);
        direction -= s->share * s->change;
      }
      direction = scale * factor_.solve(direction);
      for (const Secant& s : secants) {
        direction += (s.share - s.change.dot(direction) / s.step.dot(s.change)) * s.step;
      }
      double share = 1;
      Point next = evaluate(point.weights - direction);
      for (--left; left > 0 && share > 0.01 && !(next.loss < point.loss); --left) {
        next = evaluate(point.weights - (share *= 0.3) * direction);
      }
      if (!(next.loss < point.loss)) break;
      if (reach == 0) reach = share;
      Secant secant{next.weights - point.weights, next.gradient - point.gradient};
      if (const double bend = secant.step.dot(secant.change); bend > 0 && left > 0) {
        scale = bend / factor_.forward(secant.change).squaredNorm();
        secants.push_back(std::move(secant));
      }
      point = std::move(next);
    }
    return reach;
  }

  const Objective<Scalar>& objective_;
  LowerTriangle<Scalar> curvature_;
  LowerTriangle<double> factor_;
};

}  // namespace casehard
