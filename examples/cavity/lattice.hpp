#pragma once

// Flow in a square cavity whose lid slides to the right, by the lattice-Boltzmann method: nine
// velocities (D2Q9), and collisions with one relaxation time (BGK).
//
// The populations stream in place, by the AA pattern of Bailey, Myre, Walsh, Lilja and Saar. A cell
// writes to the nine places that it has just read, each population where its opposite was: in one
// step its own places, and in the next its neighbours'. The outermost cells are the walls. They do
// nothing, so what is sent to one comes back reversed, as from a wall halfway between the two.

#include <array>

#include <ingot/ingot.hpp>

namespace cavity {

using ingot::Index;

/// In cells a step. Far enough below the speed of sound, 0.58, for the fluid to keep its density.
constexpr float lid_speed = 0.1f;

struct Direction {
  int x;
  int y;
  int opposite;
  float weight;
};

constexpr int populations = 9;
constexpr std::array<Direction, populations> directions{{
    {0, 0, 0, 4.0f / 9},
    {1, 0, 2, 1.0f / 9},
    {-1, 0, 1, 1.0f / 9},
    {0, 1, 4, 1.0f / 9},
    {0, -1, 3, 1.0f / 9},
    {1, 1, 6, 1.0f / 36},
    {-1, -1, 5, 1.0f / 36},
    {-1, 1, 8, 1.0f / 36},
    {1, -1, 7, 1.0f / 36},
}};

using Cell = std::array<float, populations>;

struct Flow {
  float density;
  float u;
  float v;
};

inline Flow flow_of(const Cell& f) {
  const float rising = f[5] - f[6];
  const float falling = f[8] - f[7];
  float density = 0;
  for (const float population : f) density += population;
  const float volume = 1 / density;
  return {density, (f[1] - f[2] + rising + falling) * volume,
          (f[3] - f[4] + rising - falling) * volume};
}

inline float equilibrium(const Flow& flow, const Direction& d) {
  const float along = 3 * (static_cast<float>(d.x) * flow.u + static_cast<float>(d.y) * flow.v);
  const float square = flow.u * flow.u + flow.v * flow.v;
  return d.weight * flow.density * (1 - 1.5f * square + along + 0.5f * along * along);
}

/// The populations, by row from the bottom, direction and column.
using Populations = ingot::View<float, 3>;

/// Where the population that arrives along direction `q` lies.
inline float& place_of(Populations f, Index y, Index x, int q, bool from_neighbours) {
  const Direction& d = directions[q];
  return from_neighbours ? f(y - d.y, d.opposite, x - d.x) : f(y, q, x);
}

inline Cell arrivals(Populations f, Index y, Index x, bool from_neighbours) {
  Cell cell;
  for (int q = 0; q < populations; ++q) cell[q] = place_of(f, y, x, q, from_neighbours);
  // What comes back from the lid has been pushed along with it.
  const float push = y == f.extent(0) - 2 ? lid_speed / 6 : 0;
  cell[8] += push;
  cell[6] -= push;
  return cell;
}

inline void stream_and_collide(Index y, Index x, Populations f, float rate, bool from_neighbours) {
  if (y == 0 || x == 0 || y == f.extent(0) - 1 || x == f.extent(2) - 1) return;
  const Cell cell = arrivals(f, y, x, from_neighbours);
  const Flow flow = flow_of(cell);
  for (int q = 0; q < populations; ++q) {
    const Direction& d = directions[q];
    place_of(f, y, x, d.opposite, from_neighbours) =
        cell[q] + rate * (equilibrium(flow, d) - cell[q]);
  }
}

class Lattice {
 public:
  /// Fluid at rest, in `side` x `side` cells, the walls included.
  Lattice(Index side, float reynolds) : f_(side, populations, side) {
    const float viscosity = lid_speed * static_cast<float>(side - 2) / reynolds;
    rate_ = 1 / (3 * viscosity + 0.5f);
    reset();
  }

  void reset() const {
    for (int q = 0; q < populations; ++q) f_.select(1, q).fill(directions[q].weight);
  }

  /// Queues a step of each kind.
  void step_twice() const {
    for (const bool from_neighbours : {false, true}) {
      ingot::parallel_for({f_.extent(0), f_.extent(2)}, stream_and_collide, f_, rate_,
                          ingot::specialize(from_neighbours));
    }
  }

  /// u and v in each cell of fluid, as fractions of the lid's speed.
  [[nodiscard]] ingot::Array<float, 3> velocities() const {
    const Index cells = f_.extent(0) - 2;
    const ingot::Array<float, 3> result(2, cells, cells);
    ingot::parallel_for({cells, cells}, [=, f = f_](Index y, Index x) {
      const Flow flow = flow_of(arrivals(f, y + 1, x + 1, false));
      result(0, y, x) = flow.u / lid_speed;
      result(1, y, x) = flow.v / lid_speed;
    });
    return result;
  }

 private:
  ingot::Array<float, 3> f_;
  float rate_;
};

}  // namespace cavity
