#include <ingot/ingot.hpp>
using namespace ingot;

struct Point {
  float x;
};
struct Counter {
  int operator()(Index) { return ++calls; }
  int calls;
};

using Large = std::array<double, 32>;

void misuse() {
  const auto large = [](Index) { return Large{}; };
  const auto first = [](Large a, Large) { return a; };
  const auto point = [](Index) { return Point{}; };
  const auto text = [](Index) { return std::string(); };
  (void)parallel_reduce(3, 0, [](Index) {});  // expected-error@*:* {{must return a value}}
  (void)parallel_reduce({3, 4}, 0,
                        [](Index) { return 1; });   // expected-error@*:* {{one Index for each}}
  (void)parallel_reduce(3, 0, Counter{});           // expected-error@*:* {{must be const}}
  (void)parallel_reduce(3, 0, point);               // expected-error@*:* {{init must convert}}
  (void)parallel_reduce(3, Point{}, point);         // expected-error@*:* {{must take two values}}
  (void)parallel_reduce(3, std::string(), text);    // expected-error@*:* {{cannot own memory}}
  (void)parallel_reduce(3, Large{}, large, first);  // expected-error@*:* {{limit of 248 bytes}}
}
