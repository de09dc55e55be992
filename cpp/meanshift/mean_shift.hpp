// Mean shift with a flat kernel: a window moves to the mean of the points in it until it rests.
#pragma once

#include "meanshift/kd_tree.hpp"
#include "support/watch.hpp"

namespace casehard {

struct ShiftOptions {
  double bandwidth;
  int most_iterations;
  int threads;
};

struct Modes {
  Table<double> centres;
  Eigen::VectorXi numbers;  // see each function
  int iterations = 0;
};

// Where the seeds come to rest, each place once, with the number of points in its window.
Modes seek_modes(const KdTree& tree, const TableView<double>& seeds, const ShiftOptions& options,
                 Watch& watch);

// The MSMABP paper's procedure: start from each point, in `order`, that no window has covered yet.
// A centre within half a bandwidth of an earlier one joins it. The numbers are the points'
// clusters.
Modes cover(const KdTree& tree, const TableView<double>& points, const Eigen::VectorXi& order,
            const ShiftOptions& options, Watch& watch);

// Each point's distance to its rank-th nearest point, where it is itself the first.
Eigen::VectorXd neighbour_distances(const TableView<double>& points, Index rank, int threads,
                                    Watch& watch);

}  // namespace casehard
