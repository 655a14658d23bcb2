#pragma once

// The copy engine's two jobs in `matmul`: it feeds operands into panels, and drains the result.

#include <cstddef>
#include <type_traits>

#include <ingot/detail/matrix/blocks.hpp>

namespace ingot::panels {

inline int place_in_pair() { return static_cast<int>(ingot_group_position(0) % 2); }

/// For a stack that is aligned and even.
template <class T>
PanelSource source_of(const Stack<T>& stack, Index matrices, const PanelShape& shape,
                      Device device) {
  return describe_source(stack.data, stack.length(), stack.lines(), stack.pitch(),
                         stack.is_shared() ? 1 : matrices, stack.steps.batch.along[0], shape,
                         device);
}

/// If it is `halved`, each group of a pair fetches half of a panel's lines for both.
template <class T>
struct Feed {
  PanelSource source{};
  const T* data;
  Specialized<bool> along_depth;
  Specialized<bool> shared;

  Feed(const Stack<T>& stack, Index matrices, int rows, int depth, bool halved, Device device)
      : data(stack.data), along_depth{stack.along_depth()}, shared{stack.is_shared()} {
    if (halved) (along_depth ? rows : depth) /= 2;
    source = source_of(stack, matrices,
                       panel_shape<T>(MatrixUnit::warpgroup, rows, depth, along_depth), device);
  }

  void fetch(const Panel<T>& panel, Index matrix, Index row, Index k, void* signal,
             bool halved) const {
    const int line = halved ? place_in_pair() * panel.shape.lines() / 2 : 0;
    const int chunk = panel.shape.pitch() / static_cast<int>(sizeof(T));
    for (int place = 0; place < panel.shape.line_length(); place += chunk) {
      ingot_copy_chunk(panel.at(panel.shape.plain_offset(line, place)), data, &source,
                       static_cast<int>(along_depth ? k : row) + place,
                       static_cast<int>(along_depth ? row : k) + line,
                       shared ? 0 : static_cast<int>(matrix), signal, halved);
    }
  }
};

/// Stores a block while the next one's products run.
struct Drain {
  PanelSource source{};
  /// Only where the sums need no more than scaling, and the result's rows are whole pieces.
  Specialized<bool> used{false};

  template <class Result>
  Drain(const Blocks<float, Result>& blocks, Device device) {
    if constexpr (!Result::can_fail) {
      const Result& result = blocks.result;
      using Out = std::remove_pointer_t<decltype(result.data)>;
      const Stack<Out> stack{result.data, result.rows, result.columns, result.batch, result.steps};
      used = {!blocks.split && !result.reads && result.dense && stack.is_aligned() &&
              stack.is_even() && result.columns * sizeof(Out) % 16 == 0};
      if (!used) return;
      source = source_of(stack, blocks.partials.matrices,
                         blocks.schedule->result_chunk(sizeof(Out)), device);
    }
  }

  /// Each SIMD-group hands over its one band by itself, and counts its chunks in `turn`. Its first
  /// lane must wait for the last stores before the kernel ends.
  template <class Out>
  void store(const Destination<float, Out, Unchanged>& result, const Schedule& schedule,
             const Block& block, const float* sums, std::byte* staging, unsigned& turn) const {
    const Blocking& blocking = schedule.blocking;
    const PanelShape shape = schedule.result_chunk(sizeof(Out));
    const unsigned thread = ingot_thread_index();
    const unsigned lane = thread % 32;
    for (int first = 0; first < blocking.count(); first += shape.depth / 2, ++turn) {
      const Panel<Out> chunk{staging + (((thread / 32 * 2) + (turn % 2)) * Schedule::chunk_bytes),
                             shape};
      if (lane == 0) ingot_store_wait(1);
      ingot_simd_barrier(detail::all_lanes);
      for (int i = 0; i < shape.depth / 2; i += 2) {
        const Run<Out, 2> values{{static_cast<Out>(result.alpha * sums[first + i]),
                                  static_cast<Out>(result.alpha * sums[first + i + 1])}};
        values.store(&chunk(blocking.row_of(lane, i), blocking.column_of(lane, i)));
      }
      ingot_matrix_publish();
      ingot_simd_barrier(detail::all_lanes);
      if (lane != 0) continue;
      ingot_store_chunk(result.data, chunk.memory, &source,
                        static_cast<int>(block.first + blocking.column_of(thread, first)),
                        static_cast<int>(block.top + blocking.row_of(thread, first)),
                        static_cast<int>(block.matrix));
    }
  }
};

}  // namespace ingot::panels
