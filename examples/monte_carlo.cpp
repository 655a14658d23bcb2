// Prices two options by simulating a million paths of a share's price. Each path draws from its own
// child of one generator, so the result does not depend on the device or on how work is shared.

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include <ingot/ingot.hpp>

using namespace ingot;

namespace {

constexpr Index paths = 1 << 20;
constexpr int steps = 32;
constexpr float spot = 100;
constexpr float strike = 105;
constexpr float rate = 0.05F;
constexpr float volatility = 0.2F;

/// What each option pays after a year.
struct Payoffs {
  float european;  ///< A call on the final price.
  float asian;     ///< A call on the mean price.
};

/// The host and kernels both run this.
Payoffs simulate(Tandem path) {
  const float drift = (rate - (volatility * volatility / 2)) / steps;
  const float shock = volatility / std::sqrt(float{steps});
  float price = spot;
  float total = 0;
  for (int step = 0; step < steps; step += 2) {
    for (const float normal : path.next_normal_pair()) {
      price *= std::exp(drift + (shock * normal));
      total += price;
    }
  }
  return {std::fmax(price - strike, 0.0F), std::fmax((total / steps) - strike, 0.0F)};
}

struct Estimate {
  double price;
  double error;
};

Estimate estimate(const std::vector<Payoffs>& samples, float Payoffs::* option) {
  double first = 0;
  double second = 0;
  for (const Payoffs& sample : samples) {
    const double value = std::exp(-rate) * sample.*option;
    first += value / paths;
    second += value * value / paths;
  }
  return {first, std::sqrt((second - (first * first)) / paths)};
}

double black_scholes() {
  const auto cdf = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double d = ((std::log(spot / strike) + rate) / volatility) + (volatility / 2);
  return (spot * cdf(d)) - (strike * std::exp(-rate) * cdf(d - volatility));
}

}  // namespace

int main() {
  const Tandem root(2026);
  const Array<Payoffs> payoffs(paths);
  parallel_for(paths, [=](Index i) { payoffs[i] = simulate(root.split(i)); });
  const std::vector<Payoffs> samples = payoffs.to_vector();

  const Estimate european = estimate(samples, &Payoffs::european);
  const Estimate asian = estimate(samples, &Payoffs::asian);
  std::printf("European call %.3f +- %.3f (exactly %.3f)\n", european.price, european.error,
              black_scholes());
  std::printf("Asian call    %.3f +- %.3f\n", asian.price, asian.error);

  // Any path can be replayed alone. Its draws are the same; `exp` may differ in the last place.
  constexpr Index chosen = 123'456;
  const float replayed = simulate(root.split(chosen)).european;
  std::printf("path %d pays %.3f on %s, and %.3f replayed on the host\n", static_cast<int>(chosen),
              samples[chosen].european, device().name().c_str(), replayed);

  const bool right = std::abs(european.price - black_scholes()) < 4 * european.error &&
                     std::abs(replayed - samples[chosen].european) < 1e-2F;
  return right ? 0 : 1;
}
