#pragma once

// Runs a loop in a plain host loop, under Ingot and under its peers.

#include <limits>

#include "harness/bench.hpp"
#include "loops/peers.hpp"

namespace ingot::bench {

/// An array on the device, and the copy that the host loop uses.
template <class T>
struct Data {
  explicit Data(std::vector<T> values) : host(std::move(values)), array(to_device(host)) {}
  explicit Data(Index count) : host(count), array(count) {}

  mutable std::vector<T> host;
  Array<T> array;
};

/// Another compiler's build of the loops.
struct Rival {
  struct Tuning {
    int value;
    const char* name;
  };

  std::string name;
  loops::Runner* (*find)(const char* name);
  std::vector<Tuning> tunings;
  void (*wait)() = [] {};
};

/// Compares loops with the same rivals, and keeps Ingot's ratio to the fastest for each.
class Contest {
 public:
  Contest(std::vector<Rival> rivals, double target) : rivals_(std::move(rivals)), target_(target) {}

  /// `launches` calls its argument once for each launch, with the count and the body's arguments.
  /// Together they write all of `out`.
  template <class Loop, class T>
  void enter(const Data<T>& out, const auto& launches) {
    launches([](Index count, const auto&... arguments) {
      for (Index i = 0; i < count; ++i) {
        Loop::template body<loops::Pointer>(i, on_host(arguments)...);
      }
    });
    const auto ours = [&](const Launch& config) {
      launches([&](Index count, const auto&... arguments) {
        parallel_for(config, count, Loop::template body<Line>, for_ingot(arguments)...);
      });
    };
    const auto theirs = [&](loops::Runner* runner, int tuning) {
      launches([&](Index count, const auto&... arguments) {
        call(Loop::template body<loops::Pointer>, runner, count, tuning, for_peer(arguments)...);
      });
    };
    const auto expected = [&](Index i) { return out.host[i]; };
    const double tolerance = std::is_same_v<T, float> ? 1e-4 : 1e-10;
    measure({.name = Loop::name,
             .launch = ours,
             .reset = [&] { out.array.fill(std::numeric_limits<T>::max()); },
             .check = [&] { return all_close(out.array.to_vector(), expected, tolerance); }},
            theirs);
  }

  /// The same for one launch, whose first argument is `out`.
  template <class Loop, class T>
  void enter(Index count, const Data<T>& out, const auto&... arguments) {
    enter<Loop>(out, [&](const auto& each) { each(count, out, arguments...); });
  }

  void report_mean(const char* peer, double target) const;

 private:
  template <class T>
  using Line = View<T>;

  template <class T>
  static T* on_host(const Data<T>& data) {
    return data.host.data();
  }
  template <class T>
  static const Array<T>& for_ingot(const Data<T>& data) {
    return data.array;
  }
  template <class T>
  static T* for_peer(const Data<T>& data) {
    return data.array.data();
  }
  static auto on_host(auto number) { return number; }
  static auto for_ingot(auto number) { return number; }
  static auto for_peer(auto number) { return number; }

  /// Converts the arguments to the body's own types, which `runner` reads them as.
  template <class... Ts>
  static void call(void (* /*body*/)(long, Ts...), loops::Runner* runner, Index count, int tuning,
                   std::type_identity_t<Ts>... arguments) {
    void* addresses[] = {&arguments...};
    runner(count, tuning, addresses);
  }

  void measure(Case work, const std::function<void(loops::Runner*, int)>& run_peer);

  std::vector<Rival> rivals_;
  double target_;
  std::vector<double> ratios_;
};

/// Makes the inputs of every loop, for the current device, and enters it.
void enter_all(Contest& contest);

}  // namespace ingot::bench
