#include "diffusion/solve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "diffusion/carbide_risk.hpp"
#include "diffusion/chebyshev.hpp"
#include "diffusion/rosenbrock.hpp"

namespace casehard {
namespace {

// Clips to the bounds and spreads what that adds or removes over the nodes between them. The true
// field lies within the bounds; obtuse cells and long steps can leave them by their own error.
void restore_bounds(Eigen::ArrayXd& gain, const Eigen::ArrayXd& mass, double low, double high) {
  if (gain.minCoeff() >= low && gain.maxCoeff() <= high) return;
  const double lost = (mass * (gain - gain.max(low).min(high))).sum();
  gain = gain.max(low).min(high);
  const auto room = gain.abs().min(gain - low).min(high - gain);
  const double total_room = (mass * room).sum();
  if (total_room > 0) gain += std::clamp(lost / total_room, -1.0, 1.0) * room;
}

template <class Stepper>
class Run {
 public:
  Run(const Discretization& mesh, const Schedule& schedule, const Material& material,
      const Kirchhoff& kirchhoff, const Options& options, Watch& watch)
      : mesh_(mesh),
        schedule_(schedule),
        material_(material),
        options_(options),
        watch_(watch),
        middle_(kirchhoff.middle()),
        core_(material.alloy.C - middle_),
        rates_(mesh, material, kirchhoff),
        stepper_(mesh.slots()),
        state_{Eigen::ArrayXd::Constant(mesh.slots(), core_)},
        spread_left_(schedule.spread) {}

  Status integrate() {
    record(0);
    for (const Leg& leg : schedule_.legs) {
      if (const Status status = cross(leg); status != Status::kDone) return status;
      elapsed_ += leg.seconds;
      spread_left_ -= leg.spread;
    }
    record(std::numeric_limits<double>::infinity());
    return Status::kDone;
  }

  Summary finish(Status status, double* carbon) {
    const Eigen::ArrayXd& gain = bounded_gain();
    for (const int slot : mesh_.slot_of_node) *carbon++ = carbon_at(gain, slot);
    const double per_area = mesh_.exposed_area > 0 ? 1 / mesh_.exposed_area : 0;
    return {static_cast<double>(status),
            steps_,
            rates_.evaluations(),
            state_.uptake * per_area,
            (mesh_.mass * gain).sum() * per_area,
            risk_.potential.peak,
            risk_.potential.seconds,
            risk_.surface.peak,
            risk_.surface.seconds};
  }

 private:
  Status cross(const Leg& leg) {
    rates_.begin(leg, schedule_.lowest, state_);
    stepper_.begin(rates_, state_);
    double richest = richest_surface(), size = first_step(leg);
    for (double time = 0; time < leg.seconds;) {
      const double stop = std::min(leg.seconds, next_record() - elapsed_), left = stop - time;
      size = std::min(size, stepper_.longest_step());
      // Even steps to the stop, in place of a short last one.
      const double taken = left / std::max(1.0, std::ceil(left / size - 0.1));
      const double error =
          stepper_.step(rates_, time, taken, state_, watch_) / allowed_error(leg, time, taken);
      if (!keep_going(time)) return Status::kStopped;
      size = taken * std::clamp(0.85 / std::cbrt(error), 0.1, 6.0);
      if (!(error <= 1)) {
        if (!(size > 1e-14 * leg.seconds)) return Status::kStalled;
        continue;
      }
      ++steps_;
      stepper_.accept(rates_, state_);
      const double end = taken == left ? stop : time + taken;
      const double before = std::exchange(richest, richest_surface());
      risk_.add(material_, leg, {time / leg.seconds, end / leg.seconds}, {before, richest});
      time = end;
      record(elapsed_ + time);
    }
    return Status::kDone;
  }

  // A step's error is about as wide as the step's diffusion length, so the diffusion still to come
  // flattens it. A history needs every step to be right.
  double allowed_error(const Leg& leg, double time, double size) const {
    if (options_.history || leg.spread == 0) return options_.tolerance;
    const double diffusivity = leg.spread / leg.seconds;
    const double to_come = std::max(0.0, spread_left_ - diffusivity * (time + size));
    return options_.tolerance * std::min(std::sqrt(1 + to_come / (diffusivity * size)), 8.0);
  }

  // The step over which the fastest node would move by a small multiple of the allowed error.
  double first_step(const Leg& leg) const {
    const double speed = std::max(stepper_.rate.carbon.abs().maxCoeff(), 1e-300);
    const double guess = std::min(leg.seconds, 4 * options_.tolerance / speed);
    return 4 * allowed_error(leg, 0, guess) / speed;
  }

  bool keep_going(double time) {
    constexpr double kWorkBetweenLooks = 20000;
    if ((rates_.evaluations() - last_look_) * mesh_.slots() < kWorkBetweenLooks) return true;
    last_look_ = rates_.evaluations();
    if (options_.reports_progress) watch_.report((elapsed_ + time) / schedule_.seconds);
    return watch_.keep_going();
  }

  double richest_surface() const {
    double richest = -middle_;
    for (const SurfaceNode& node : mesh_.surface) {
      richest = std::max(richest, state_.carbon[node.slot]);
    }
    return std::min(richest + middle_, schedule_.highest);
  }

  // Borrows the stepper's scratch array.
  const Eigen::ArrayXd& bounded_gain() {
    Eigen::ArrayXd& gain = stepper_.next.carbon = state_.carbon - core_;
    const double core = material_.alloy.C;
    restore_bounds(gain, mesh_.mass, schedule_.lowest - core, schedule_.highest - core);
    return gain;
  }

  double carbon_at(const Eigen::ArrayXd& gain, int slot) const {
    const double carbon = material_.alloy.C + (slot < 0 ? 0 : gain[slot]);
    return std::clamp(carbon, schedule_.lowest, schedule_.highest);  // against rounding
  }

  double next_record() const {
    const History* history = options_.history;
    return history && recorded_ < history->seconds.size() ? history->seconds[recorded_]
                                                          : std::numeric_limits<double>::max();
  }

  void record(double now) {
    History* history = options_.history;
    if (!history) return;
    for (; recorded_ < history->seconds.size() && next_record() <= now * (1 + 1e-12); ++recorded_) {
      const Eigen::ArrayXd& gain = bounded_gain();
      for (Index k = 0; k < history->nodes.size(); ++k) {
        history->carbon(recorded_, k) = carbon_at(gain, mesh_.slot_of_node[history->nodes[k]]);
      }
    }
  }

  const Discretization& mesh_;
  const Schedule& schedule_;
  const Material& material_;
  const Options& options_;
  Watch& watch_;
  const double middle_, core_;
  Rates rates_;
  Stepper stepper_;
  State state_;
  CarbideRisk risk_;
  double spread_left_;
  double elapsed_ = 0, steps_ = 0, last_look_ = 0;
  Index recorded_ = 0;
};

}  // namespace

Summary solve(const Discretization& mesh, const Recipe& recipe, const Material& material,
              const Options& options, Watch& watch, double* carbon) {
  const Schedule schedule(recipe, material);
  const Kirchhoff kirchhoff(material, schedule.lowest, schedule.highest);
  const auto complete = [&](auto&& run) {
    const bool physical = kirchhoff.diffusivity_is_positive();
    return run.finish(physical ? run.integrate() : Status::kNegativeDiffusivity, carbon);
  };
  if (mesh.is_chain()) {
    return complete(Run<RosenbrockStepper>(mesh, schedule, material, kirchhoff, options, watch));
  }
  return complete(Run<ChebyshevStepper>(mesh, schedule, material, kirchhoff, options, watch));
}

}  // namespace casehard
