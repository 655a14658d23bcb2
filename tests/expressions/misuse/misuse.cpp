#include <ingot/ingot.hpp>
using namespace ingot;

struct Point {
  float x;
};

void misuse(Array<float> a, Array<float, 2> m, Array<const float> c, Array<Point> points) {
  a.assign(a % 2);   // expected-error@*:* {{cannot be applied to these types of element}}
  a.assign(m + 1);   // expected-error@*:* {{the source has more dimensions}}
  c.assign(a);       // expected-error@*:* {{the destination's elements are const}}
  a.assign(points);  // expected-error@*:* {{the elements do not convert}}
  a.assign(std::vector<float>{});        // expected-error@*:* {{copy host ranges}}
  a.assign(map([](float) {}, a));        // expected-error@*:* {{must return a trivially copyable}}
  (void)sum(a, {0, 1});                  // expected-error@*:* {{more axes to reduce}}
  copy_if(a, 3);                         // expected-error@*:* {{takes a mask, or a predicate}}
  (void)reduce(a, 0, std::plus<int>());  // expected-error@*:* {{the elements are real}}
  if (a == c) return;                    // expected-error@*:* {{use any or all}}
}
