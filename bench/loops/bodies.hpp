#pragma once

// Loops as simulation and graph codes have them. Ingot, GCC, Clang and nvcc all compile these
// bodies: `Span` is a view for Ingot, and a pointer for its peers.

#include <cmath>

#ifdef __CUDACC__
#define LOOP_BODY                        \
  template <template <class> class Span> \
  __device__ static void body
#else
#define LOOP_BODY                        \
  template <template <class> class Span> \
  [[gnu::always_inline]] static void body
#endif

namespace loops {

/// A sparse matrix, in compressed rows, times a vector.
struct SparseRows {
  static constexpr const char* name = "sparse rows";
  LOOP_BODY(long row, Span<double> out, Span<const int> starts, Span<const int> columns,
            Span<const double> values, Span<const double> x) {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    out[row] = sum;
  }
};

/// Each page collects a share of the rank of those that link to it.
struct PageRank {
  static constexpr const char* name = "PageRank";
  LOOP_BODY(long page, Span<float> out, Span<const int> starts, Span<const int> sources,
            Span<const float> ranks, Span<const int> links_out) {
    float sum = 0;
    for (int k = starts[page]; k < starts[page + 1]; ++k) {
      const int source = sources[k];
      sum += ranks[source] / static_cast<float>(links_out[source]);
    }
    out[page] = 0.15f + 0.85f * sum;
  }
};

struct Point {
  float x;
  float y;
  float z;
};

/// The force on each particle from those on its list that are within reach.
struct NeighbourForces {
  static constexpr const char* name = "neighbour forces";
  LOOP_BODY(long i, Span<float> out, Span<const Point> points, Span<const int> starts,
            Span<const int> neighbours, float reach_squared) {
    const Point self = points[i];
    Point force{};
    for (int k = starts[i]; k < starts[i + 1]; ++k) {
      const Point other = points[neighbours[k]];
      const Point d{self.x - other.x, self.y - other.y, self.z - other.z};
      const float squared = d.x * d.x + d.y * d.y + d.z * d.z;
      if (squared == 0 || squared >= reach_squared) continue;
      const float inverse = 1 / squared;
      const float push = inverse * inverse * (inverse - 0.25f);
      force = {force.x + push * d.x, force.y + push * d.y, force.z + push * d.z};
    }
    out[3 * i] = force.x;
    out[3 * i + 1] = force.y;
    out[3 * i + 2] = force.z;
  }
};

/// The volume that the three edges at each corner of a hexahedral cell span.
struct CellCorners {
  static constexpr const char* name = "cell corners";
  LOOP_BODY(long cell, Span<double> out, Span<const int> nodes, Span<const double> x,
            Span<const double> y, Span<const double> z) {
    double corners[8][3];
    for (int c = 0; c < 8; ++c) {
      const int node = nodes[8 * cell + c];
      corners[c][0] = x[node];
      corners[c][1] = y[node];
      corners[c][2] = z[node];
    }
    for (int c = 0; c < 8; ++c) {
      double e[3][3];
      for (int edge = 0; edge < 3; ++edge) {
        for (int d = 0; d < 3; ++d) e[edge][d] = corners[c ^ (1 << edge)][d] - corners[c][d];
      }
      out[8 * cell + c] = e[0][0] * (e[1][1] * e[2][2] - e[1][2] * e[2][1]) +
                          e[0][1] * (e[1][2] * e[2][0] - e[1][0] * e[2][2]) +
                          e[0][2] * (e[1][0] * e[2][1] - e[1][1] * e[2][0]);
    }
  }
};

/// A dense matrix times a vector.
struct RowDots {
  static constexpr const char* name = "row dot products";
  LOOP_BODY(long row, Span<double> out, Span<const double> matrix, Span<const double> x,
            long width) {
    double sum = 0;
    for (long j = 0; j < width; ++j) sum += matrix[row * width + j] * x[j];
    out[row] = sum;
  }
};

/// Thomas's algorithm, on `systems` symmetric systems whose elements are interleaved.
struct Tridiagonal {
  static constexpr const char* name = "tridiagonal solves";
  LOOP_BODY(long system, Span<double> out, Span<double> ratios, Span<const double> diagonal,
            Span<const double> beside, Span<const double> right, long systems, long length) {
    double coupling = 0;
    double ratio = 0;
    double value = 0;
    for (long k = 0; k < length; ++k) {
      const long at = k * systems + system;
      const double inverse = 1 / (diagonal[at] - coupling * ratio);
      value = (right[at] - coupling * value) * inverse;
      coupling = beside[at];
      ratio = coupling * inverse;
      ratios[at] = ratio;
      out[at] = value;
    }
    for (long k = length - 2; k >= 0; --k) {
      const long at = k * systems + system;
      value = out[at] - ratios[at] * value;
      out[at] = value;
    }
  }
};

/// The number of words in each line of a text.
struct WordScan {
  static constexpr const char* name = "word scan";
  LOOP_BODY(long line, Span<int> out, Span<const int> starts, Span<const char> text) {
    int words = 0;
    bool in_word = false;
    for (int k = starts[line]; k < starts[line + 1]; ++k) {
      const bool is_letter = text[k] >= 'a' && text[k] <= 'z';
      if (is_letter && !in_word) ++words;
      in_word = is_letter;
    }
    out[line] = words;
  }
};

/// One antidiagonal of the table of edit distances between the prefixes of two sequences.
struct Alignment {
  static constexpr const char* name = "alignment diagonals";
  LOOP_BODY(long step, Span<int> table, Span<const char> a, Span<const char> b, long side,
            long diagonal) {
    const long row = step + (diagonal < side ? 0 : diagonal - side + 1);
    const long column = diagonal - row;
    const long at = row * side + column;
    if (row == 0 || column == 0) {
      table[at] = static_cast<int>(diagonal);
      return;
    }
    const int paired = table[at - side - 1] + (a[row - 1] != b[column - 1]);
    const int above = table[at - side];
    const int left = table[at - 1];
    const int skipped = 1 + (above < left ? above : left);
    table[at] = paired < skipped ? paired : skipped;
  }
};

/// The energy of each charge on a line with those before it, so that the work grows with the index.
struct EarlierPairs {
  static constexpr const char* name = "triangle of pairs";
  LOOP_BODY(long i, Span<float> out, Span<const float> places, Span<const float> charges) {
    float sum = 0;
    for (long j = 0; j < i; ++j) sum += charges[j] / (places[i] - places[j]);
    out[i] = charges[i] * sum;
  }
};

/// Finds each query's interval of a sorted table by bisection, and interpolates in it.
struct TableSearch {
  static constexpr const char* name = "table search";
  LOOP_BODY(long i, Span<double> out, Span<const double> queries, Span<const double> keys,
            Span<const double> values, int entries) {
    const double query = queries[i];
    int low = 0;
    int high = entries - 1;
    while (high - low > 1) {
      const int middle = (low + high) / 2;
      if (keys[middle] <= query) {
        low = middle;
      } else {
        high = middle;
      }
    }
    const double share = (query - keys[low]) / (keys[high] - keys[low]);
    out[i] = values[low] + share * (values[high] - values[low]);
  }
};

/// The step of k-means that assigns each point to a cluster.
struct NearestCentre {
  static constexpr const char* name = "nearest centre";
  LOOP_BODY(long i, Span<int> out, Span<const float> points, Span<const float> centres,
            int clusters, int dimensions) {
    int nearest = 0;
    float least = INFINITY;
    for (int c = 0; c < clusters; ++c) {
      float squared = 0;
      for (int d = 0; d < dimensions; ++d) {
        const float gap = points[i * dimensions + d] - centres[c * dimensions + d];
        squared += gap * gap;
      }
      if (squared < least) {
        least = squared;
        nearest = c;
      }
    }
    out[i] = nearest;
  }
};

/// The steps until a point leaves a Julia set's disc. The fused operations are spelled out, since
/// the count would show any difference in rounding.
struct EscapeTime {
  static constexpr const char* name = "escape time";
  LOOP_BODY(long i, Span<int> out, Span<const float> xs, Span<const float> ys, int limit) {
    float x = xs[i];
    float y = ys[i];
    int steps = 0;
    for (; steps < limit && fmaf(x, x, y * y) < 4; ++steps) {
      const float next = fmaf(x, x, fmaf(-y, y, -0.8f));
      y = fmaf(2 * x, y, 0.156f);
      x = next;
    }
    out[i] = steps;
  }
};

template <class... Loops>
struct List {};

using All = List<SparseRows, PageRank, NeighbourForces, CellCorners, RowDots, Tridiagonal, WordScan,
                 Alignment, EarlierPairs, TableSearch, NearestCentre, EscapeTime>;

}  // namespace loops
