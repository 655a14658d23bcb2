// Two hundred lines of array programming: expressions, reductions, scans and matrix products.
// Returns 0 if all is right.

#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

#include <ingot/ingot.hpp>

using namespace ingot;

namespace {

using Matrix = Array<float, 2>;

bool check(const char* what, double value, double low, double high) {
  const bool right = value >= low && value <= high;
  std::printf("%-32s %12.6g %s\n", what, value, right ? "" : "is wrong");
  return right;
}

Matrix standardised(const Matrix& x) {
  const auto centred = x - mean(x, 0);
  const auto variance = mean(centred * centred, 0);
  return centred / sqrt(variance + 1e-12F);
}

bool statistics() {
  auto x = randn<float>(10'000, 3);
  x *= to_device({1.0F, 10.0F, 100.0F});
  Matrix z = standardised(x);

  const auto outliers = copy_if(z, abs(z) > 3);
  bool right = check("outliers", static_cast<double>(outliers.size()), 30, 150);

  z.assign(clip(z, -3.0F, 3.0F));
  right &= check("largest score", maximum(abs(z)), 2.9, 3);

  const Matrix correlation = matmul(z.transpose(), z) / 10'000.0F;
  right &= check("sum of correlations", sum(correlation), 2.7, 3.3);
  return right;
}

Matrix softmax(const Matrix& logits) {
  const Matrix powers = exp(logits - maximum(logits, 1).expand_dims(1));
  return powers / sum(powers, 1).expand_dims(1);
}

/// Trains a network of two layers to tell which of a point's coordinates is the largest.
bool classifier() {
  constexpr Index points = 512;
  constexpr Index classes = 4;
  constexpr Index width = 32;
  constexpr float rate = 0.5F / points;

  const Matrix x = randn<float>(points, classes);
  const auto labels = argmax(x, 1);
  const Matrix wanted = cast<float>(labels.expand_dims(1) == arange(classes));

  Matrix first = 0.3F * randn<float>(classes, width);
  Matrix second = 0.3F * randn<float>(width, classes);
  auto bias = zeros<float>(width);

  Matrix guess;
  for (int step = 0; step < 100; ++step) {
    const Matrix hidden = max(matmul(x, first) + bias, 0.0F);
    guess = softmax(matmul(hidden, second));

    const Matrix error = guess - wanted;
    const Matrix back = where(hidden > 0.0F, matmul(error, second.transpose()), 0.0F);
    second -= rate * matmul(hidden.transpose(), error);
    first -= rate * matmul(x.transpose(), back);
    bias -= rate * sum(back, 0);
  }

  const float loss = -sum(wanted * log(guess + 1e-9F)) / points;
  const auto hits = static_cast<double>(count(argmax(guess, 1) == labels));
  return check("loss", loss, 0, 0.4) && check("accuracy", hits / points, 0.9, 1);
}

/// Lets a hot square cool, and sees that no heat is lost.
bool heat() {
  constexpr Index n = 64;
  auto u = zeros<double>(n, n);
  u.slice(0, 24, 40).slice(1, 24, 40).assign(1.0);
  auto next = eval(u);

  const auto shifted = [](const Array<double, 2>& a, Index down, Index across) {
    return a.slice(0, 1 + down, n - 1 + down).slice(1, 1 + across, n - 1 + across);
  };
  for (int step = 0; step < 20; ++step) {
    shifted(next, 0, 0)
        .assign(0.2 * (shifted(u, 0, 0) + shifted(u, -1, 0) + shifted(u, 1, 0) + shifted(u, 0, -1) +
                       shifted(u, 0, 1)));
    std::swap(u, next);
  }
  return check("heat", sum(u), 255.999, 256.001) &&
         check("last change", maximum(abs(u - next)), 0, 0.02);
}

/// Prices a call option from random walks.
bool option() {
  constexpr Index paths = 20'000;
  constexpr Index days = 16;
  constexpr float volatility = 0.2F;
  constexpr float dt = 1.0F / days;

  const auto steps =
      volatility * std::sqrt(dt) * randn<float>(paths, days) - 0.5F * volatility * volatility * dt;
  const Matrix prices = 100.0F * exp(inclusive_scan_along(steps, 1));
  const auto payoff = max(prices.select(1, days - 1) - 100.0F, 0.0F);
  return check("price", mean(payoff), 7.4, 8.6);
}

/// Integrates a sine, and finds where the integral peaks.
bool integral() {
  constexpr Index n = 10'001;
  const auto t = linspace(0.0, 2 * M_PI, n);
  const auto area = inclusive_scan(sin(t) * (2 * M_PI / (n - 1)));
  return check("error of the integral", maximum(abs(area - (1.0 - cos(t)))), 0, 1e-3) &&
         check("peak", static_cast<double>(argmax(area)), 4998, 5002);
}

/// Turns the lengths of rows into their offsets, as a sparse matrix needs.
bool offsets() {
  const auto lengths = eval(arange(1000) % 7);
  const auto starts = exclusive_scan(lengths, 0);
  const std::vector<int> picked = take(starts, to_device({7, 14, 700})).to_vector();
  return check("entries", static_cast<double>(sum(lengths)), 2997, 2997) &&
         check("start of row 700", picked[2], 2100, 2100);
}

/// Solves a chain of springs by conjugate gradients.
bool springs() {
  constexpr Index n = 200;
  const auto b = full(1.0, n);
  auto x = zeros<double>(n);
  auto r = eval(b);
  auto padded = zeros<double>(n + 2);
  auto p = padded.slice(1, n + 1);
  p.assign(r);

  double norm = dot(r, r);
  for (Index step = 0; step < n && norm > 1e-20; ++step) {
    const auto q = eval(2.0 * p - padded.slice(0, n) - padded.slice(2, n + 2));
    const double alpha = norm / dot(p, q);
    x += alpha * p;
    r -= alpha * q;

    const double next = dot(r, r);
    p.assign(r + (next / norm) * p);
    norm = next;
  }
  return check("greatest stretch", maximum(x), 5049.9, 5050.1);
}

/// Finds the centres of two clouds of points.
bool clusters() {
  constexpr Index n = 2000;
  Matrix points = randn<float>(n, 2);
  points.slice(0, 0, n / 2) += 10.0F;
  Matrix centres = eval(points.slice(0, n / 2 - 1, n / 2 + 1));

  for (int step = 0; step < 5; ++step) {
    const auto apart = points.expand_dims(1) - centres;
    const auto nearest = argmin(sum(apart * apart, 2), 1);
    const Matrix members = cast<float>(nearest.expand_dims(1) == arange(Index{2}));
    centres = matmul(members.transpose(), points) / sum(members, 0).expand_dims(1);
  }
  return check("sum of the centres", sum(centres), 19.5, 20.5);
}

/// Smooths a noisy signal with a window that slides along its running sum.
bool smoothing() {
  constexpr Index n = 5000;
  constexpr Index window = 50;
  const auto clean = sin(linspace(0.0F, 6.0F, n));
  const auto sums = inclusive_scan(clean + 0.5F * randn<float>(n));

  const auto smooth = (sums.slice(window, n) - sums.slice(0, n - window)) / float{window};
  const auto error = smooth - eval(clean).slice(window / 2, n - (window / 2));
  const bool bounded = all(abs(error) < 0.5F);
  return check("noise that is left", std::sqrt(mean(error * error)), 0.04, 0.1) && bounded;
}

}  // namespace

int main() {
  bool right = statistics();
  right &= classifier();
  right &= heat();
  right &= option();
  right &= integral();
  right &= offsets();
  right &= springs();
  right &= clusters();
  right &= smoothing();
  return right ? 0 : 1;
}
