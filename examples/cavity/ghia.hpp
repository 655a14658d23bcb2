#pragma once

// Tables I and II of U. Ghia, K. N. Ghia and C. T. Shin, "High-Re solutions for incompressible flow
// using the Navier-Stokes equations and a multigrid method", Journal of Computational Physics 48
// (1982), 387-411, without the points on the walls.

#include <array>

namespace ghia {

/// A velocity, as a fraction of the lid's, at two Reynolds numbers.
struct Point {
  int node;  ///< In 128ths of the way from the bottom, or from the left.
  float at_100;
  float at_1000;
};

using Line = std::array<Point, 15>;

/// u along the vertical line through the centre.
constexpr Line u{{
    {125, 0.84123f, 0.65928f},
    {124, 0.78871f, 0.57492f},
    {123, 0.73722f, 0.51117f},
    {122, 0.68717f, 0.46604f},
    {109, 0.23151f, 0.33304f},
    {94, 0.00332f, 0.18719f},
    {79, -0.13641f, 0.05702f},
    {64, -0.20581f, -0.06080f},
    {58, -0.21090f, -0.10648f},
    {36, -0.15662f, -0.27805f},
    {22, -0.10150f, -0.38289f},
    {13, -0.06434f, -0.29730f},
    {9, -0.04775f, -0.22220f},
    {8, -0.04192f, -0.20196f},
    {7, -0.03717f, -0.18109f},
}};

/// v along the horizontal one.
constexpr Line v{{
    {124, -0.05906f, -0.21388f},
    {123, -0.07391f, -0.27669f},
    {122, -0.08864f, -0.33714f},
    {121, -0.10313f, -0.39188f},
    {116, -0.16914f, -0.51550f},
    {110, -0.22445f, -0.42665f},
    {103, -0.24533f, -0.31966f},
    {64, 0.05454f, 0.02526f},
    {30, 0.17527f, 0.32235f},
    {29, 0.17507f, 0.33075f},
    {20, 0.16077f, 0.37095f},
    {12, 0.12317f, 0.32627f},
    {10, 0.10890f, 0.30353f},
    {9, 0.10091f, 0.29012f},
    {8, 0.09233f, 0.27485f},
}};

}  // namespace ghia
