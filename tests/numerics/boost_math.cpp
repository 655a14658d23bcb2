#include <array>

#include <boost/math/distributions/normal.hpp>
#include <boost/math/special_functions/zeta.hpp>

#include "numerics/compare.hpp"

using namespace ingot;
using namespace ingot::test;
namespace math = boost::math;

namespace {

TEST(BoostMath, FunctionsAndDistributionsAgreeWithTheHost) {
  expect_as_on_host(
      64,
      [](Index i) {
        const double x = fraction(i);
        return std::array{math::zeta((30 * x) - 10), math::tgamma((60 * x) - 30),
                          quantile(math::normal(), x)};
      },
      2);
}

TEST(BoostMath, ABadArgumentFailsTheThread) {
  const auto x = full(-2.0, 1);
  EXPECT_TRUE(
      throws<KernelException>([=] { parallel_for(1, [=](Index i) { x[i] = math::tgamma(x[i]); }); },
                              {"std::domain_error: Evaluation of tgamma at a negative integer"}));
}

}  // namespace
