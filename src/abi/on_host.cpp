// What the kernel primitives do when host code calls them. References are counted in
// allocation.cpp.

#include <bit>
#include <cstdarg>
#include <cstdio>
#include <string>
#include <vector>

#include <ingot/core/errors.hpp>
#include <ingot/detail/kernel/primitives.hpp>
#include <ingot/detail/kernel/traits.hpp>
#include <ingot/detail/matrix/primitives.hpp>
#include <ingot/tile/block.hpp>

#include "abi/print_format.hpp"

namespace {

using ingot::Index;
using ingot::detail::MatrixElement;
using std::uint32_t;

[[noreturn]] void kernel_only(const char* what) {
  throw ingot::Error(std::string(what) +
                     " only inside a kernel, but host code asked for it. Run the function with "
                     "launch or parallel_for.");
}

[[noreturn]] void no_position() { kernel_only("a thread has a position"); }
[[noreturn]] void no_memory() { kernel_only("threadgroup memory exists"); }
[[noreturn]] void no_simd() { kernel_only("a SIMD-group exists"); }
[[noreturn]] void no_unit() { kernel_only("a matrix unit exists"); }

}  // namespace

extern "C" {

bool ingot_in_kernel() noexcept { return false; }
int ingot_target_trait(ingot::detail::TargetTrait /*trait*/) noexcept { return 0; }
bool ingot_known(bool /*condition*/) noexcept { return false; }
uint32_t ingot_choose_threads(uint32_t /*wanted*/, uint32_t /*most*/) {
  kernel_only("tiles exist");
}
void* ingot_threadgroup_scratch(std::size_t /*bytes*/) { no_memory(); }
void* ingot_threadgroup_stages(int /*stages*/, int /*bytes*/) { no_memory(); }

int ingot_threadgroup_taken() { no_memory(); }
bool ingot_in_device_memory(const void* /*pointer*/) { return false; }
void ingot_copy_async(void* /*to*/, const void* /*from*/, uint32_t /*bytes*/) { no_unit(); }
void ingot_copy_commit() { no_unit(); }
void ingot_copy_wait(int /*pending*/) { no_unit(); }
void ingot_signal_reset(void* /*signal*/, uint32_t /*count*/) { no_unit(); }
void ingot_signal_arrive(void* /*signal*/, uint32_t /*bytes*/) { no_unit(); }
void ingot_signal_arrive_in(void* /*signal*/, uint32_t /*group*/) { no_unit(); }
void ingot_signal_wait(void* /*signal*/, uint32_t /*parity*/) { no_unit(); }
void ingot_copy_chunk(void* /*to*/, const void* /*data*/,
                      const ingot::detail::PanelSource* /*source*/, int /*place*/, int /*line*/,
                      int /*matrix*/, void* /*signal*/, bool /*to_pair*/) {
  no_unit();
}
void ingot_store_chunk(void* /*data*/, const void* /*from*/,
                       const ingot::detail::PanelSource* /*source*/, int /*place*/, int /*line*/,
                       int /*matrix*/) {
  no_unit();
}
void ingot_store_wait(int /*pending*/) { no_unit(); }
void ingot_source_prefetch(const ingot::detail::PanelSource* /*source*/) { no_unit(); }
void ingot_pair_barrier() { no_unit(); }
void ingot_follow_launch() { no_unit(); }
void ingot_matrix_publish() { no_unit(); }
void ingot_matrix_multiply(void* /*sums*/, MatrixElement /*element*/, int /*bands*/,
                           int /*band_step*/, int /*columns*/, const void* /*left*/,
                           int /*left_shape*/, const void* /*right*/, int /*right_shape*/) {
  no_unit();
}
void ingot_matrix_wait(void* /*sums*/, int /*count*/, int /*pending*/) { no_unit(); }
std::uint64_t ingot_matrix_8x8_float(std::uint64_t /*left*/, std::uint64_t /*right*/,
                                     std::uint64_t /*sums*/) {
  no_unit();
}
std::uint64_t ingot_matrix_8x8(MatrixElement /*element*/, uint32_t /*left*/, uint32_t /*right*/,
                               std::uint64_t /*sums*/) {
  no_unit();
}

uint32_t ingot_thread_position(int /*axis*/) { no_position(); }
uint32_t ingot_thread_index() { no_position(); }
uint32_t ingot_group_position(int /*axis*/) { no_position(); }
uint32_t ingot_group_size(int /*axis*/) { no_position(); }
uint32_t ingot_group_count(int /*axis*/) { no_position(); }
Index ingot_range_index(int /*axis*/) { no_position(); }
std::uint64_t ingot_thread_rank() { no_position(); }

void* ingot_threadgroup_memory(std::size_t /*bytes*/, std::size_t /*alignment*/) { no_memory(); }
void* ingot_dynamic_memory(uint32_t /*slot*/) { no_memory(); }
uint32_t ingot_dynamic_memory_size(uint32_t /*slot*/) { no_memory(); }

void ingot_barrier() { kernel_only("a barrier works"); }
void ingot_fence(int /*order*/, int /*scope*/) { kernel_only("a scoped fence works"); }

uint32_t ingot_simd_active() { no_simd(); }
uint32_t ingot_simd_shuffle(uint32_t /*lanes*/, uint32_t /*value*/, uint32_t /*operand*/,
                            int /*mode*/) {
  no_simd();
}
uint32_t ingot_simd_ballot(uint32_t /*lanes*/, bool /*predicate*/) { no_simd(); }
void ingot_simd_barrier(uint32_t /*lanes*/) { no_simd(); }

std::uint64_t ingot_launch_seed() { kernel_only("a launch's random seed exists"); }
void* ingot_thread_state() { kernel_only("a thread's random state exists"); }

void ingot_fail_bounds(Index index, Index extent) {
  throw ingot::Error("index " + std::to_string(index) + " is out of bounds for extent " +
                     std::to_string(extent));
}
void ingot_fail(const char* literal) { throw ingot::Error(literal); }
void ingot_fail_shapes(const char* /*literal*/, Index /*a*/, Index /*b*/) { no_unit(); }
void ingot_refuse(const char* literal) { throw ingot::Error(literal); }
void ingot_require_constant(std::int64_t /*value*/, const char* /*literal*/) {
  kernel_only("this function works");
}

const void* ingot_read_only(const void* pointer) noexcept { return pointer; }

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): one primitive for any arguments.
void ingot_print(const char* literal, const char* kinds, ...) {
  ingot::abi::Print print{.braces = true, .format = literal, .kinds = kinds, .strings = {}};
  std::vector<std::uint64_t> words;
  std::va_list arguments;
  va_start(arguments, kinds);
  for (const char kind : print.kinds) {
    if (kind == 's') {
      const char* text = va_arg(arguments, const char*);
      print.strings.emplace_back(text == nullptr ? "(null)" : text);
    } else if (kind == 'f' || kind == 'd') {
      words.push_back(std::bit_cast<std::uint64_t>(va_arg(arguments, double)));
    } else if (kind != '(' && kind != ')') {
      words.push_back(va_arg(arguments, std::uint64_t));
    }
  }
  va_end(arguments);
  std::string text;
  ingot::abi::format_message(print, words.data(), text);
  std::fwrite(text.data(), 1, text.size(), stdout);
}
}
