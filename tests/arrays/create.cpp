#include <array>
#include <complex>
#include <cstdint>
#include <list>
#include <optional>
#include <sstream>
#include <variant>

#include <gmock/gmock.h>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using testing::Each;
using testing::ElementsAre;

struct Rgb {
  std::uint8_t r, g, b;
  friend bool operator==(const Rgb&, const Rgb&) = default;
};

struct NoDefault {
  explicit NoDefault(int v) : value(v) {}
  int value;
  friend bool operator==(const NoDefault&, const NoDefault&) = default;
};

struct alignas(128) Aligned {
  std::int64_t first = 1;
  std::int64_t second = -2;
  friend bool operator==(const Aligned&, const Aligned&) = default;
};

template <class T>
void expect_full(const T& value) {
  for (const Index n : {0, 1, 1001}) {
    const Array<T> a = full(value, n);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(a.data()) % alignof(T), 0U);
    EXPECT_TRUE(a.to_vector() == std::vector<T>(static_cast<std::size_t>(n), value))
        << n << " elements of " << sizeof(T) << " bytes";
  }
}

template <class A>
std::string text_of(const A& array) {
  std::ostringstream out;
  out << array;
  return out.str();
}

TEST(Create, FullTakesAnyTriviallyCopyableElement) {
  expect_full(true);
  expect_full(std::int16_t{0x1234});
  expect_full(1.5F);
  expect_full(-0.1);
  expect_full(std::complex<double>(1, -2));
  expect_full(Rgb{1, 2, 3});
  expect_full(std::array{1.F, 2.F, 3.F});
  expect_full(NoDefault(7));
  expect_full(Aligned{});
  expect_full(std::optional<double>(2.5));
  expect_full(std::variant<int, float>(2.5F));
}

TEST(Create, ZerosAndOnes) {
  EXPECT_THAT(zeros<float>(2, 2).to_vector(), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(ones<double>(3U).to_vector(), ElementsAre(1, 1, 1));
  EXPECT_THAT(zeros<std::optional<int>>(2).to_vector(), Each(std::nullopt));
}

TEST(Create, AFillLeavesItsNeighboursAlone) {
  const auto a = zeros<std::int16_t>(1'000'003);
  a.slice(1, 1'000'002).fill(0x0102);
  EXPECT_TRUE(a.to_vector() == tabulate(a.size(), [](Index i) -> std::int16_t {
                return i == 0 || i == 1'000'002 ? 0 : 0x0102;
              }));
}

TEST(Create, TakesExtentsAndOptions) {
  const Array<int, 3> a(2, std::size_t{3}, std::int8_t{4});
  EXPECT_EQ(a.strides(), (Shape<3>{12, 4, 1}));
  EXPECT_EQ(a.storage(), Storage::device);
  EXPECT_EQ(a.device(), device());

  const Array<int, 2> b({2, 3}, Layout::column_major, Storage::shared, Device());
  EXPECT_EQ(b.strides(), (Shape<2>{1, 2}));
  const Array<float, 2> c = similar<float>(b);
  EXPECT_EQ(c.extents(), b.extents());
  EXPECT_EQ(c.strides(), b.strides());
  EXPECT_EQ(c.storage(), Storage::shared);
  EXPECT_EQ(c.device(), Device());
}

TEST(Create, RankZeroHasOneElement) {
  const Array<int, 0> a = full(20);
  launch({}, [=] { a() += 1; });
  EXPECT_THAT(a.to_vector(), ElementsAre(21));
}

TEST(Create, EmptyArraysWork) {
  const Array<float> none;
  EXPECT_TRUE(none.to_vector().empty());
  EXPECT_EQ(none.begin(), none.end());
  const auto a = ones<double>(0, 3);
  copy(a, similar(a));
  EXPECT_EQ(a.reshape(3, 0).extents(), (Shape<2>{3, 0}));
  EXPECT_TRUE(to_device(std::vector<int>()).empty());
}

TEST(Create, ToDeviceTakesAnyRange) {
  EXPECT_THAT(to_device({1, 2, 3}).to_vector(), ElementsAre(1, 2, 3));
  EXPECT_THAT(to_device(std::list{1.5, 2.5}).to_vector(), ElementsAre(1.5, 2.5));
  EXPECT_EQ(to_device(std::vector{true, false}).to_vector(), (std::vector{true, false}));
  const int plain[] = {4, 5};
  EXPECT_EQ(to_device(plain, Storage::shared)[1], 5);
}

TEST(Create, RefusesBadExtents) {
  EXPECT_TRUE(throws<Error>([] { zeros<int>(3, -1); }, {"3 x -1", "negative"}));
  EXPECT_TRUE(throws<OutOfMemory>([] { zeros<int>(Index{1} << 32, Index{1} << 32); },
                                  {"4294967296 x 4294967296", "overflows"}));
  EXPECT_TRUE(throws<OutOfMemory>([] { zeros<char>(SIZE_MAX); }, {"18446744073709551615"}));
}

TEST(Handle, CopiesSlicesAndReshapesShareMemoryAndKeepItAlive) {
  Array<int, 2> matrix;
  Array<int> tail;
  {
    const auto a = to_device({0, 1, 2, 3, 4, 5});
    matrix = a.reshape(2, 3);
    tail = a.slice(4, 6);
  }
  const auto other = full(-1, 6);
  tail.fill(9);
  EXPECT_THAT(matrix.to_vector(), ElementsAre(0, 1, 2, 3, 9, 9));
  EXPECT_THAT(matrix.slice(1, 1, 2).to_vector(), ElementsAre(1, 9));
  const Array<const int, 2> turned =
      matrix.with_view(View(matrix.data(), Shape<2>{3, 2}, Shape<2>{1, 3}));
  matrix = {};
  EXPECT_THAT(turned.to_vector(), ElementsAre(0, 3, 1, 9, 2, 9));
}

TEST(Handle, RefusesBadSlicesAndReshapes) {
  const auto a = zeros<int>(2, 3);
  EXPECT_TRUE(throws<Error>([&] { (void)a.slice(1, 3); }, {"[1, 3)", "extent 2"}));
  EXPECT_TRUE(throws<Error>([&] { (void)a.extent(2); }, {"rank 2", "dimension 2"}));
  EXPECT_TRUE(throws<Error>([&] { (void)a.reshape(4); }, {"2 x 3", "to 4"}));
  EXPECT_TRUE(throws<Error>([&] { (void)a.slice(1, 0, 2).reshape(4); }, {"not contiguous"}));
}

TEST(Handle, WorksInAKernel) {
  const auto a = to_device({1, 2, 3, 4, 5, 6}).reshape(2, 3);
  const auto sums = zeros<int>(2);
  parallel_for(2, [=](Index row) {
    for (const int x : a.slice(row, row + 1)) sums[row] += x;
    sums.unchecked(row) += a(row, 0) * static_cast<int>(a.extent(1)) + read_only(a)[5];
  });
  EXPECT_THAT(sums.to_vector(), ElementsAre(6 + 3 + 6, 15 + 12 + 6));
}

TEST(Handle, KernelsReadAndWriteOptionalsAndVariants) {
  using Number = std::variant<int, float>;
  const auto in = to_device({Number(2), Number(0.5F)});
  const auto out = full(std::optional(-1), 2);
  parallel_for(2, [=](Index i) {
    const int* whole = std::get_if<int>(&in[i]);
    out[i] = whole != nullptr ? std::optional(*whole) : std::nullopt;
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(2, std::nullopt));
}

TEST(HostAccess, NeedsSharedStorageOnEveryDevice) {
  const auto a = zeros<int>(4);
  EXPECT_TRUE(throws<Error>([&] { a[0] = 1; }, {"to_vector", "Storage::shared"}));
  EXPECT_TRUE(throws<Error>([&] { (void)a.begin(); }, {"to_vector"}));
}

TEST(HostAccess, SeesKernelsAndIsSeenByThem) {
  const auto a = ones<int>(3, Storage::shared);
  a[1] = 5;
  parallel_for(3, [=](Index i) { a[i] *= 2; });
  EXPECT_EQ(std::vector(a.begin(), a.end()), (std::vector{2, 10, 2}));
  EXPECT_TRUE(throws<Error>([&] { a[3] = 0; }, {"index 3", "extent 3"}));
}

TEST(Output, NestsBracketsAndAlignsColumns) {
  EXPECT_EQ(text_of(to_device({1.5, 20.0})), "[1.5, 20]");
  EXPECT_EQ(text_of(to_device({1, -20, 3, 4}).reshape(2, 2)), "[[  1, -20],\n [  3,   4]]");
  EXPECT_EQ(text_of(ones<std::int8_t>(2, 1, 1)), "[[[1]],\n\n [[1]]]");
  EXPECT_EQ(text_of(full(true)), "true");
  EXPECT_EQ(text_of(zeros<int>(0, 2)), "[]");
  EXPECT_EQ(text_of(to_device({std::optional(1), std::optional<int>()})), "[1, none]");
  EXPECT_EQ(text_of(full(std::variant<int, float>(0.5F), 1)), "[0.5]");
}

TEST(Output, ShowsOnlyTheEdgesOfALargeArray) {
  const Array<int> a(2000);
  parallel_for(a.size(), [=](Index i) { a[i] = static_cast<int>(i); });
  EXPECT_EQ(text_of(a), "[0, 1, 2, ..., 1997, 1998, 1999]");
  EXPECT_EQ(text_of(a.reshape(1000, 2)),
            "[[   0,    1],\n [   2,    3],\n [   4,    5],\n ...,\n"
            " [1994, 1995],\n [1996, 1997],\n [1998, 1999]]");
}

}  // namespace
}  // namespace ingot::test
