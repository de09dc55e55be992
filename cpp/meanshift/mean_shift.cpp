#include "meanshift/mean_shift.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_set>

#include "support/parallel.hpp"

namespace casehard {
namespace {

constexpr double kRest = 1e-3;  // of the bandwidth, as in scikit-learn
constexpr Index kTaskSize = 64;

template <class Body>
void for_each_row(Index rows, int threads, Watch& watch, const Body& body) {
  parallel_for((rows + kTaskSize - 1) / kTaskSize, rows > 4 * kTaskSize ? threads : 1, watch,
               [&](Index task) {
                 for (Index row = task * kTaskSize; row < std::min(rows, (task + 1) * kTaskSize);
                      ++row)
                   body(row);
               });
}

// The rank-th smallest value, counted from 0. A sample brackets it, so that only the values in the
// bracket need sorting (Floyd and Rivest 1975).
double select(Eigen::ArrayXd& values, Index rank) {
  constexpr Index kSample = 512;
  if (values.size() > 8 * kSample) {
    Eigen::ArrayXd sample = values(Eigen::seqN(0, kSample, values.size() / kSample));
    const Index middle = rank * kSample / values.size(), margin = 32;
    const double low = select(sample, std::max<Index>(middle - margin, 0));
    const double high = select(sample, std::min(middle + margin, kSample - 1));
    Eigen::ArrayXd between(values.size());
    Index below = 0, count = 0;
    for (const double value : values) {
      between[count] = value;
      count += (value >= low) & (value <= high);
      below += value < low;
    }
    if (below <= rank && rank < below + count) {
      std::nth_element(between.begin(), between.begin() + (rank - below), between.begin() + count);
      return between[rank - below];
    }
  }
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

}  // namespace

// All windows move in step. One that lands where any has been before has the same future, and is
// dropped; with a flat kernel that soon happens to most.
Modes seek_modes(const KdTree& tree, const TableView<double>& seeds, const ShiftOptions& options,
                 Watch& watch) {
  const Index width = tree.dimensions();
  Table<double> moving = seeds, means;
  std::unordered_set<std::string> visited;
  std::vector<double> centres;
  std::vector<int> counts;
  int iteration = 0;
  for (; moving.rows() > 0 && watch.keep_going(); ++iteration) {
    Eigen::VectorXi found = Eigen::VectorXi::Zero(moving.rows());
    means.resize(moving.rows(), width);
    for_each_row(moving.rows(), options.threads, watch, [&](Index row) {
      found[row] = static_cast<int>(
          tree.window(moving.row(row).data(), options.bandwidth, means.row(row).data()));
    });
    Index kept = 0;
    for (Index row = 0; row < moving.rows(); ++row) {
      if (found[row] == 0) continue;
      const double* mean = means.row(row).data();
      if ((means.row(row) - moving.row(row)).norm() <= kRest * options.bandwidth ||
          iteration == options.most_iterations) {
        centres.insert(centres.end(), mean, mean + width);
        counts.push_back(found[row]);
      } else if (visited.emplace(reinterpret_cast<const char*>(mean), width * sizeof(double))
                     .second) {
        moving.row(kept++) = means.row(row);
      }
    }
    moving.conservativeResize(kept, width);
  }
  const auto size = static_cast<Index>(counts.size());
  return {Table<double>::Map(centres.data(), size, width),
          Eigen::VectorXi::Map(counts.data(), size), iteration - 1};
}

Modes cover(const KdTree& tree, const TableView<double>& points, const Eigen::VectorXi& order,
            const ShiftOptions& options, Watch& watch) {
  Modes modes{Table<double>(points.rows(), points.cols()),
              Eigen::VectorXi::Constant(points.rows(), -1)};
  Eigen::VectorXi& cluster_of = modes.numbers;
  Eigen::RowVectorXd centre(points.cols()), mean(points.cols());
  std::vector<int> members, covered;
  int clusters = 0;
  for (const int seed : order) {
    if (cluster_of[seed] >= 0) continue;
    if (!watch.keep_going()) break;
    covered.clear();
    mean = points.row(seed);
    int iteration = 0;
    do {
      centre = mean;
      tree.window(centre.data(), options.bandwidth, mean.data(), &members);
      for (const int row : members) {
        if (cluster_of[row] >= 0) continue;
        cluster_of[row] = clusters;
        covered.push_back(row);
      }
    } while ((mean - centre).norm() > kRest * options.bandwidth &&
             ++iteration < options.most_iterations);
    modes.iterations = std::max(modes.iterations, iteration);
    const auto twin = std::find_if(members.begin(), members.end(), [&](int row) {
      return cluster_of[row] < clusters &&
             (modes.centres.row(cluster_of[row]) - mean).norm() < options.bandwidth / 2;
    });
    if (twin == members.end()) {
      modes.centres.row(clusters++) = mean;
    } else {
      for (const int row : covered) cluster_of[row] = cluster_of[*twin];
    }
  }
  modes.centres.conservativeResize(clusters, points.cols());
  return modes;
}

Eigen::VectorXd neighbour_distances(const TableView<double>& points, Index rank, int threads,
                                    Watch& watch) {
  const Eigen::ArrayXXd columns = points;
  Eigen::VectorXd distances(points.rows());
  parallel_for(points.rows(), points.rows() > 500 ? threads : 1, watch, [&](Index row) {
    Eigen::ArrayXd squares = (columns.col(0) - points(row, 0)).square();
    for (Index k = 1; k < points.cols(); ++k) squares += (columns.col(k) - points(row, k)).square();
    distances[row] = std::sqrt(select(squares, rank - 1));
  });
  return distances;
}

}  // namespace casehard
