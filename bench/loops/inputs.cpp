// The inputs of each loop. A GPU's are larger, so that a launch outweighs its overhead.

#include "loops/contest.hpp"

namespace ingot::bench {
namespace {

using namespace loops;

/// Element `i` of a random sequence in [0, 1).
double fraction(Index i, std::uint32_t seed) { return noise(i, seed) - 1; }

Index below(Index bound, Index i, std::uint32_t seed) {
  return static_cast<Index>(fraction(i, seed) * bound);
}

template <class T>
Data<T> tabulate(Index count, const auto& element) {
  std::vector<T> values(count);
#pragma omp parallel for
  for (Index i = 0; i < count; ++i) values[i] = static_cast<T>(element(i));
  return Data<T>(std::move(values));
}

template <class T>
Data<T> uniform(Index count, double low, double high, std::uint32_t seed) {
  return tabulate<T>(count, [=](Index i) { return low + (high - low) * fraction(i, seed); });
}

/// Where each of `rows` rows starts, and where the last one ends.
Data<int> row_starts(Index rows, const auto& length) {
  std::vector<int> starts(rows + 1);
  for (Index row = 0; row < rows; ++row) starts[row + 1] = starts[row] + length(row);
  return Data<int>(std::move(starts));
}

/// `entry(row, k)` for each place `k` of each row.
Data<int> row_entries(const Data<int>& starts, const auto& entry) {
  std::vector<int> entries(starts.host.back());
  const Index rows = std::ssize(starts.host) - 1;
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    for (int k = starts.host[row]; k < starts.host[row + 1]; ++k) entries[k] = entry(row, k);
  }
  return Data<int>(std::move(entries));
}

void sparse_rows(Contest& contest, Index rows) {
  const auto starts = row_starts(rows, [](Index row) { return 10 + below(36, row, 0); });
  const auto columns =
      row_entries(starts, [=](Index row, int k) { return (row + below(3000, k, 1)) % rows; });
  contest.enter<SparseRows>(rows, Data<double>(rows), starts, columns,
                            uniform<double>(starts.host.back(), -1, 1, 2),
                            uniform<double>(rows, -1, 1, 3));
}

/// The links into a page follow a power law, from 4 to 4,000.
void page_rank(Contest& contest, Index pages) {
  const auto starts = row_starts(
      pages, [](Index page) { return static_cast<int>(4 / pow(fraction(page, 0) + 1e-4, 0.75)); });
  const auto sources = row_entries(starts, [=](Index, int k) { return below(pages, k, 1); });
  std::vector<int> links_out(pages);
  for (const int source : sources.host) ++links_out[source];
  contest.enter<PageRank>(pages, Data<float>(pages), starts, sources,
                          uniform<float>(pages, 0.5, 1.5, 2), Data<int>(std::move(links_out)));
}

/// The particles lie near a lattice, at multiples of 1/64, so that all sides agree on who is within
/// reach. About three quarters of a list are.
void neighbour_forces(Contest& contest, Index count) {
  const auto points = tabulate<Point>(count, [](Index i) {
    const auto near = [=](Index site, int seed) { return site + below(16, i, seed) / 64.0f; };
    return Point{near(i % 64, 0), near(i / 64 % 64, 1), near(i / 4096, 2)};
  });
  const auto starts = row_starts(count, [](Index i) { return 40 + below(32, i, 3); });
  const auto neighbours = row_entries(starts, [=](Index i, int k) {
    const Index site = below(125, k, 4);
    return (i + count + (site % 5 - 2) + 64 * (site / 5 % 5 - 2) + 4096 * (site / 25 - 2)) % count;
  });
  contest.enter<NeighbourForces>(count, Data<float>(3 * count), points, starts, neighbours, 9.0f);
}

void cell_corners(Contest& contest, Index side) {
  const Index cells = side * side * side;
  const Index row = side + 1;
  const auto nodes = tabulate<int>(8 * cells, [=](Index k) {
    const Index cell = k / 8;
    return (cell % side + k % 2) + row * (cell / side % side + k / 2 % 2) +
           row * row * (cell / side / side + k / 4 % 2);
  });
  const auto along = [=](Index stride, int seed) {
    return tabulate<double>(row * row * row, [=](Index node) {
      const Index site = node / stride % row;
      return site + 0.3 * fraction(node, seed);
    });
  };
  contest.enter<CellCorners>(cells, Data<double>(8 * cells), nodes, along(1, 0), along(row, 1),
                             along(row * row, 2));
}

void row_dots(Contest& contest, Index rows) {
  const Index width = 1000;
  contest.enter<RowDots>(rows, Data<double>(rows), uniform<double>(rows * width, -1, 1, 0),
                         uniform<double>(width, -1, 1, 1), width);
}

void tridiagonal(Contest& contest, Index systems) {
  const Index length = 60;
  const Index all = systems * length;
  contest.enter<Tridiagonal>(systems, Data<double>(all), Data<double>(all),
                             uniform<double>(all, 3, 5, 0), uniform<double>(all, -1, 1, 1),
                             uniform<double>(all, -1, 1, 2), systems, length);
}

void word_scan(Contest& contest, Index lines) {
  const auto starts = row_starts(lines, [](Index line) { return 20 + below(160, line, 0); });
  const auto text = tabulate<char>(starts.host.back(), [](Index k) {
    return "abcdefghijklmnopqrstuvwxyz    ,."[below(32, k, 1)];
  });
  contest.enter<WordScan>(lines, Data<int>(lines), starts, text);
}

void alignment(Contest& contest, Index side) {
  const auto sequence = [=](int seed) {
    return tabulate<char>(side - 1, [=](Index k) { return "ACGT"[below(4, k, seed)]; });
  };
  const auto a = sequence(0);
  const auto b = sequence(1);
  const Data<int> table(side * side);
  contest.enter<Alignment>(table, [&](const auto& each) {
    for (Index diagonal = 0; diagonal < 2 * side - 1; ++diagonal) {
      each(side - abs(side - 1 - diagonal), table, a, b, side, diagonal);
    }
  });
}

void earlier_pairs(Contest& contest, Index count) {
  const auto places = tabulate<float>(count, [](Index i) { return i + fraction(i, 0) / 2; });
  contest.enter<EarlierPairs>(count, Data<float>(count), places, uniform<float>(count, -1, 1, 1));
}

void table_search(Contest& contest, Index queries) {
  const int entries = 100'000;
  const auto keys = tabulate<double>(entries, [](Index k) { return k + 0.9 * fraction(k, 0); });
  contest.enter<TableSearch>(queries, Data<double>(queries),
                             uniform<double>(queries, 1, entries - 1, 1), keys,
                             uniform<double>(entries, -1, 1, 2), entries);
}

/// The coordinates are small integers, so that the distances are exact and all sides agree on ties.
void nearest_centre(Contest& contest, Index count) {
  const int clusters = 8;
  const int dimensions = 20;
  const auto points = [](Index number, int seed) {
    return tabulate<float>(number * dimensions, [=](Index k) { return below(100, k, seed); });
  };
  contest.enter<NearestCentre>(count, Data<int>(count), points(count, 0), points(clusters, 1),
                               clusters, dimensions);
}

void escape_time(Contest& contest, Index side) {
  const Index count = side * side;
  const auto scaled = [=](Index pixel) { return 3.0 * pixel / side - 1.5; };
  contest.enter<EscapeTime>(count, Data<int>(count),
                            tabulate<float>(count, [=](Index i) { return scaled(i % side); }),
                            tabulate<float>(count, [=](Index i) { return scaled(i / side); }), 200);
}

}  // namespace

void enter_all(Contest& contest) {
  const auto size = [](Index cpu, Index gpu) { return on_gpu() ? gpu : cpu; };
  sparse_rows(contest, size(300'000, 2'000'000));
  page_rank(contest, size(400'000, 2'000'000));
  neighbour_forces(contest, size(80'000, 800'000));
  cell_corners(contest, size(70, 150));
  row_dots(contest, size(8'000, 60'000));
  tridiagonal(contest, size(30'000, 250'000));
  word_scan(contest, size(80'000, 1'500'000));
  alignment(contest, size(1'500, 1'500));
  earlier_pairs(contest, size(6'000, 40'000));
  table_search(contest, size(200'000, 6'000'000));
  nearest_centre(contest, size(200'000, 2'000'000));
  escape_time(contest, size(500, 3'000));
}

}  // namespace ingot::bench
