#pragma once

#include "diffusion/discretization.hpp"
#include "diffusion/schedule.hpp"
#include "support/watch.hpp"

namespace casehard {

enum class Status { kDone, kStopped, kNegativeDiffusivity, kStalled };

// All doubles, so that a sweep's summaries are the rows of one array.
struct Summary {
  double status;
  double steps, evaluations;
  double inflow;  // its integral over time, for each unit of exposed area, in %C mm
  double gain;    // of the field, likewise
  double potential_excess, potential_seconds;
  double surface_excess, surface_seconds;
};

// Asks for the carbon at some nodes at some times.
struct History {
  Eigen::VectorXd seconds;  // ascending
  Eigen::VectorXi nodes;
  Table<double> carbon;  // filled: times by nodes
};

struct Options {
  double tolerance;  // aimed-at time-stepping error of the final field, in %C
  History* history = nullptr;
  bool reports_progress = true;
};

// Writes the final carbon of every node to `carbon`.
Summary solve(const Discretization& mesh, const Recipe& recipe, const Material& material,
              const Options& options, Watch& watch, double* carbon);

}  // namespace casehard
