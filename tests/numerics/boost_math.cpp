#include <array>

#include <boost/math/distributions/normal.hpp>
#include <boost/math/quadrature/tanh_sinh.hpp>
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

TEST(BoostMath, IntegratesWithALockedTableAndAStaticDistribution) {
  const Array<double> out(8);
  parallel_for(8, [=](Index i) {
    static const math::normal law(1, 2);
    math::quadrature::tanh_sinh<double> rule;
    out[i] = rule.integrate([](double x) { return pdf(law, x); }, 1.0, 2.0 + i);
  });
  for (Index i = 0; const double area : out.to_vector())
    EXPECT_NEAR(area, std::erf(++i / std::sqrt(8.0)) / 2, 1e-12);
}

TEST(BoostMath, ABadArgumentFailsTheThread) {
  const auto x = full(-2.0, 1);
  EXPECT_TRUE(
      throws<KernelException>([=] { parallel_for(1, [=](Index i) { x[i] = math::tgamma(x[i]); }); },
                              {"std::domain_error: Evaluation of tgamma at a negative integer"}));
}

}  // namespace
