// Eigen's subscripts are checked even if its own assertions are off.

#if __has_include(<Eigen/Core>)

#include <Eigen/Core>

#include "subscripts.hpp"

namespace ingot::test {
namespace {

TEST(Subscripts, OfEigensDenseTypesAreChecked) {
  expect_checked(3, [](Index i) { return Eigen::Vector3i(4, 5, 6)[i]; });
  expect_checked(2, [](Index i) {
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, 0, 3, 3> bounded(3, 2);
    bounded(2, i) = 7;
    return bounded(2, i);
  });
}

TEST(Subscripts, OfEigensMapsAreChecked) {
  static constexpr std::array numbers{1, 2, 3, 4, 5, 6};
  using Rows = Eigen::Matrix<int, 2, Eigen::Dynamic>;
  expect_checked(2, [](Index i) { return Eigen::Map<const Rows>(numbers.data(), 2, 3)(i, 1); });
  expect_checked(3, [](Index i) { return Eigen::Map<const Rows>(numbers.data(), 2, 3).row(1)(i); });
  expect_checked(5, [](Index i) {
    std::array copy = numbers;
    Eigen::Map<Eigen::VectorXi> map(copy.data(), 5);
    return Eigen::Ref<Eigen::VectorXi>(map)(i);
  });
}

}  // namespace
}  // namespace ingot::test

#endif
