// `dynamic_cast` and `typeid`, on objects that the host makes and on those that the kernel makes.

#include <typeinfo>

#include "classes.hpp"

namespace ingot::test {
namespace {

// NOLINTBEGIN(cppcoreguidelines-virtual-class-destructor, misc-multiple-inheritance)
struct Plain : Side {};
struct Other : Side {};
/// It has two of `Side`.
struct Twice : Root, Plain, Other {};
struct Secret : Root, private Plain {
  [[nodiscard]] const Side& hidden() const { return *this; }
};
/// While it is made, the whole object is one of these.
struct Early : virtual Root, Side {
  Early() {
    side = (dynamic_cast<const Right*>(as_root()) == nullptr ? 1 : 2) +
           (dynamic_cast<const Side*>(as_root()) == this ? 10 : 20);
  }
  [[nodiscard]] const Root* as_root() const { return this; }
};
struct Late : Right, Early {};
// NOLINTEND(cppcoreguidelines-virtual-class-destructor, misc-multiple-inheritance)

/// How far the cast moves the pointer, or 99 for a null result.
template <class To>
int distance(const auto& from) {
  const void* to = dynamic_cast<const To*>(&from);
  return to == nullptr ? 99
                       : static_cast<int>(static_cast<const char*>(to) -
                                          reinterpret_cast<const char*>(&from));
}

template <class... To>
int distances(const auto& from) {
  unsigned all = 0;
  ((all = (all * 211) + static_cast<unsigned>(distance<To>(from))), ...);
  return static_cast<int>(all);
}

TEST(DynamicCast, GoesDownAcrossAndToTheWholeObject) {
  expect_whoever_makes<Root, Root, Left, Right, Diamond>(
      [](const Root& object) { return distances<Left, Right, Side, Diamond, void>(object); });
}

TEST(DynamicCast, FindsNoBaseThatIsAmbiguousOrPrivate) {
  expect_whoever_makes<Root, Twice, Secret>(
      [](const Root& object) { return distances<Side, Plain, Other, Twice, Secret>(object); });
  expect_as_on_the_host([twice = Twice(), secret = Secret()](Index i) {
    const std::array<const Side*, 3> sides{static_cast<const Plain*>(&twice),
                                           static_cast<const Other*>(&twice), &secret.hidden()};
    return distances<Root, Plain, Other, Twice, Secret>(*sides[i % 3]);
  });
}

TEST(DynamicCast, SeesOnlyWhatHasBeenMade) {
  expect_as_on_the_host([](Index /*i*/) { return Late().side; });
}

TEST(DynamicCast, ToAReferenceFailsTheThread) {
  const auto out = zeros<int>(2);
  const auto left = [=, objects = std::tuple<Diamond, Right>()](Index i) {
    out[i] = dynamic_cast<const Left&>(pick<Root>(objects, i)).left;
  };
  parallel_for(1, left);
  EXPECT_EQ(out.to_vector(), (std::vector{3, 0}));
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(2, left); }, {"std::bad_cast"}));
}

TEST(TypeInformation, NamesTheWholeObject) {
  expect_whoever_makes<Root, Left, Diamond, Twice>([](const Root& object) {
    const std::type_info& type = typeid(object);
    return int{type == typeid(Diamond)} + (2 * int{typeid(object) != typeid(Twice)}) +
           (4 * type.name()[1]);
  });
}

}  // namespace
}  // namespace ingot::test
