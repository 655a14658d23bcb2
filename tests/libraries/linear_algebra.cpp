// Eigen and GLM with their default settings. Eigen is slow to compile, so this is its only file.

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cstdio>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <string>
#include <tuple>

#include "agree.hpp"

namespace ingot::test {
namespace {

template <auto f>
void expect_close(double tolerance) {
  for (Index i = 0; const double computed : in_kernel<f>(50)) {
    const double expected = f(i++);
    EXPECT_NEAR(computed, expected, tolerance * (1 + std::abs(expected)));
  }
}

template <class Matrix>
Matrix sample(Index seed) {
  Matrix m;
  for (Index k = 0; k < m.size(); ++k) m(k) = typename Matrix::Scalar((seed + (k * k)) % 11) / 8;
  return m + (5 * Matrix::Identity());
}

double inverts(Index i) {
  const auto m = sample<Eigen::Matrix4f>(i);
  return (m.inverse() * m.transpose()).maxCoeff();
}

double solves(Index i) {
  return sample<Eigen::Matrix2d>(i).llt().solve(Eigen::Vector2d(1, 2)).norm();
}

double maps_arrays(Index i) {
  const Eigen::Array4f x = sample<Eigen::Vector4f>(i);
  return (x.exp() + x.sin() + x.sqrt() + (x * 3).rint()).sum();
}

TEST(Eigen, ComputesAsOnTheHost) {
  expect_close<inverts>(1e-5);
  expect_close<solves>(1e-14);
  expect_close<maps_arrays>(1e-5);
}

double projects(Index i) {
  const glm::quat turn = glm::angleAxis(0.1F * static_cast<float>(i), glm::vec3(0, 1, 0));
  const glm::mat4 view = glm::lookAt(turn * glm::vec3(1, 2, 3), glm::vec3(0), glm::vec3(0, 1, 0));
  return glm::length(glm::inverse(glm::perspective(1.0F, 1.5F, 1.0F, 9.0F) * view) * glm::vec4(1));
}

TEST(Glm, ComputesAsOnTheHost) { expect_close<projects>(1e-5); }

struct Particle {
  Eigen::Vector3d position;
  Eigen::Quaterniond turn;
};

struct PointsIntoItself {
  PointsIntoItself(const PointsIntoItself& other) : value(*other.at) {}
  int value;
  int* at = &value;
};

static_assert(moves_as_bytes<Eigen::Isometry3d> && moves_as_bytes<std::pair<int, Eigen::Vector2f>>);
static_assert(!moves_as_bytes<Eigen::VectorXd> &&
              !moves_as_bytes<Eigen::Ref<const Eigen::Vector3d>>);
static_assert(!moves_as_bytes<std::pair<int, std::string>> && !moves_as_bytes<PointsIntoItself> &&
              !moves_as_bytes<std::tuple<PointsIntoItself>>);

TEST(Elements, MayBeEigensOrGlmsVectors) {
  const auto points = to_device(std::vector<Eigen::Vector3d>{{1, 2, 3}, {4, 5, 6}});
  const auto particles = zeros<Particle>(2);
  const auto steps = ones<Eigen::Vector3d>(2);
  const auto colours = zeros<glm::vec3>(2, Storage::shared);
  parallel_for(2, [=, axis = Eigen::Vector3d(0, 0, 1)](Index i) {
    particles[i].position += points[i].cross(axis) + steps[i];
    colours[i] += glm::vec3(points[i].x(), 0, 1);
  });
  EXPECT_TRUE(particles.to_vector()[1].position == Eigen::Vector3d(6, -3, 1));
  EXPECT_TRUE(colours[1] == glm::vec3(4, 0, 1));
  copy(zeros<Eigen::Vector3d>(1), points.slice(1, 2));
  EXPECT_TRUE(points.flip().to_vector() == (std::vector<Eigen::Vector3d>{{0, 0, 0}, {1, 2, 3}}));
}

TEST(Elements, MayBePairsAndTuples) {
  const auto pairs = to_device(std::vector<std::pair<int, float>>{{2, 0.5F}, {1, 9}});
  const Array<std::tuple<char, double, int>> tuples(2);
  parallel_for(2, [=](Index i) {
    const auto [n, x] = std::max(pairs[i], {1, 10});
    tuples[i] = {'a', x, n};
  });
  EXPECT_EQ(tuples.to_vector(), (std::vector{std::tuple('a', 0.5, 2), std::tuple('a', 10.0, 1)}));
}

TEST(Eigen, MatricesOfTheHostAreBorrowed) {
  const Eigen::MatrixXd dense = sample<Eigen::Matrix3d>(1);
  const Eigen::SparseMatrix<double, Eigen::RowMajor> sparse = dense.sparseView();
  std::vector<Eigen::VectorXd> vectors(3, Eigen::Vector3d(1, 2, 4));
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(3);
  parallel_for(3, [&](Index i) {
    vectors[i] = Eigen::VectorXd(dense.lazyProduct(vectors[i]));
    for (std::decay_t<decltype(sparse)>::InnerIterator entry(sparse, i); entry; ++entry)
      sums[i] += entry.value();
  });
  EXPECT_EQ(vectors[2], dense * Eigen::Vector3d(1, 2, 4));
  EXPECT_EQ(sums, dense.rowwise().sum());
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(3, [&](Index i) { vectors[i] = Eigen::VectorXd::Ones(5); }); }, {"size"}));
  EXPECT_EQ(vectors[0].size(), 3);
}

TEST(Refusals, FitAScreenAndStartAtTheUsersLine) {
  const Array<double> out(1);
  const auto kernel = [=] {
    const Eigen::Matrix4d noise = Eigen::Matrix4d::Random();
    out[0] = (noise + Eigen::Matrix4d::Random()).sum() + std::getchar();
    out[0] += Eigen::Vector3d::Random().sum();
  };
  std::string message;
  try {
    launch({}, kernel);
  } catch (const CompileError& error) {
    message = error.what();
  }
  EXPECT_LT(message.size(), 1000U) << message;
  EXPECT_LT(message.find("linear_algebra.cpp:", message.find('\n')), message.find(".h:"))
      << message;
  for (const char* phrase : {"calls rand", "calls getchar", "before the launch"}) {
    EXPECT_NE(message.find(phrase), std::string::npos) << message;
    EXPECT_EQ(message.find(phrase), message.rfind(phrase)) << message;
  }
}

}  // namespace
}  // namespace ingot::test
