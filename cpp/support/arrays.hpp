#pragma once

#include <Eigen/Core>

namespace casehard {

using Eigen::Index;

// Row-major, as NumPy stores it.
template <class Scalar>
using Table = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class Scalar>
using TableView = Eigen::Ref<const Table<Scalar>>;

// One AVX-512 register; Eigen splits it over narrower ones.
constexpr int kLanes = 8;
using Pack = Eigen::Array<double, kLanes, 1>;

}  // namespace casehard
