#pragma once

// The part of NVIDIA's driver API that Ingot uses. It is declared here and loaded at run time, so
// neither building nor running needs the CUDA toolkit. Device addresses are declared as pointers,
// which pass in the same registers as the driver's 64-bit integers.

#include <cstddef>
#include <cstdint>
#include <string>

#include "targets/cuda/device/backend.hpp"

namespace ingot::cuda {

using Result = int;
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using LinkHandle = struct OpaqueLink*;
using GraphHandle = struct OpaqueGraph*;
using UserObjectHandle = struct OpaqueUserObject*;
using GraphExecHandle = struct OpaqueGraphExec*;

namespace result {
inline constexpr Result success = 0;
inline constexpr Result out_of_memory = 2;
inline constexpr Result deinitialized = 4;
inline constexpr Result device_unavailable = 46;
inline constexpr Result no_device = 100;
inline constexpr Result not_ready = 600;
inline constexpr Result launch_timeout = 702;
inline constexpr Result context_is_destroyed = 709;
inline constexpr Result capture_implicit = 906;
}  // namespace result

// NOLINTBEGIN(performance-enum-size): the driver takes these as ints.
enum class DeviceAttribute : int {
  max_threads = 1,
  max_block_x = 2,
  max_block_y = 3,
  max_block_z = 4,
  max_grid_x = 5,
  max_grid_y = 6,
  max_grid_z = 7,
  multiprocessors = 16,
  compute_mode = 20,
  threads_per_multiprocessor = 39,
  major = 75,
  minor = 76,
  host_atomics = 86,
  uses_host_pointers = 91,
  opt_in_shared_bytes = 97,
};

enum class FunctionAttribute : int {
  max_threads = 0,
  shared_bytes = 1,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8,
};

enum class PointerAttribute : int { memory_type = 2, device_ordinal = 9 };
enum class CaptureStatus : int { none, active, invalidated };
enum class LinkOption : int { error_log = 5, error_log_size = 6 };
// NOLINTEND(performance-enum-size)

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_blocking_sync = 1;
inline constexpr unsigned event_disable_timing = 2;
inline constexpr unsigned host_portable_and_mapped = 3;
inline constexpr unsigned host_register_read_only = 8;
inline constexpr unsigned memory_type_host = 1;
inline constexpr unsigned event_wait_external = 1;
inline constexpr unsigned user_object_no_sync = 1;
inline constexpr unsigned user_object_move = 1;
inline constexpr int capture_relaxed = 2;
inline constexpr int compute_mode_default = 0;
inline constexpr int compute_mode_prohibited = 2;
inline constexpr int input_ptx = 1;

/// `CUlaunchAttribute`, for those whose value is an `int`.
struct LaunchAttribute {
  /// The kernel may start before the one in front of it has ended.
  static constexpr int starts_early = 6;

  int id;
  alignas(8) int value[16];
};

/// `CUlaunchConfig`.
struct LaunchConfig {
  unsigned groups[3];
  unsigned threads[3];
  unsigned dynamic_bytes;
  StreamHandle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

// Each row: our name, the driver's symbol, and the parameters.
// clang-format off
#define INGOT_DRIVER_FUNCTIONS(X) \
  X(init, cuInit, (unsigned)) \
  X(version, cuDriverGetVersion, (int*)) \
  X(error_name, cuGetErrorName, (Result, const char**)) \
  X(error_string, cuGetErrorString, (Result, const char**)) \
  X(device_count, cuDeviceGetCount, (int*)) \
  X(device_get, cuDeviceGet, (int*, int)) \
  X(device_name, cuDeviceGetName, (char*, int, int)) \
  X(device_attribute, cuDeviceGetAttribute, (int*, DeviceAttribute, int)) \
  X(primary_context, cuDevicePrimaryCtxRetain, (ContextHandle*, int)) \
  X(primary_release, cuDevicePrimaryCtxRelease_v2, (int)) \
  X(context_id, cuCtxGetId, (ContextHandle, std::uint64_t*)) \
  X(context_get, cuCtxGetCurrent, (ContextHandle*)) \
  X(context_set, cuCtxSetCurrent, (ContextHandle)) \
  X(memory_info, cuMemGetInfo_v2, (std::size_t*, std::size_t*)) \
  X(allocate, cuMemAlloc_v2, (void**, std::size_t)) \
  X(free, cuMemFree_v2, (void*)) \
  X(host_allocate, cuMemHostAlloc, (void**, std::size_t, unsigned)) \
  X(host_free, cuMemFreeHost, (void*)) \
  X(host_register, cuMemHostRegister_v2, (const void*, std::size_t, unsigned)) \
  X(host_address, cuMemHostGetDevicePointer_v2, (void**, void*, unsigned)) \
  X(host_unregister, cuMemHostUnregister, (const void*)) \
  X(pointer_attribute, cuPointerGetAttribute, (void*, PointerAttribute, const void*)) \
  X(copy, cuMemcpyAsync, (void*, const void*, std::size_t, StreamHandle)) \
  X(set8, cuMemsetD8Async, (void*, std::uint8_t, std::size_t, StreamHandle)) \
  X(set16, cuMemsetD16Async, (void*, std::uint16_t, std::size_t, StreamHandle)) \
  X(set32, cuMemsetD32Async, (void*, std::uint32_t, std::size_t, StreamHandle)) \
  X(stream_create, cuStreamCreate, (StreamHandle*, unsigned)) \
  X(stream_destroy, cuStreamDestroy_v2, (StreamHandle)) \
  X(stream_context, cuStreamGetCtx, (StreamHandle, ContextHandle*)) \
  X(stream_query, cuStreamQuery, (StreamHandle)) \
  X(stream_wait_event, cuStreamWaitEvent, (StreamHandle, EventHandle, unsigned)) \
  X(begin_capture, cuStreamBeginCapture_v2, (StreamHandle, int)) \
  X(end_capture, cuStreamEndCapture, (StreamHandle, GraphHandle*)) \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (int*)) \
  X(capture_info, cuStreamGetCaptureInfo_v2, \
    (StreamHandle, CaptureStatus*, std::uint64_t*, GraphHandle*, const void**, std::size_t*)) \
  X(user_object_create, cuUserObjectCreate, \
    (UserObjectHandle*, void*, void (*)(void*), unsigned, unsigned)) \
  X(graph_retain, cuGraphRetainUserObject, (GraphHandle, UserObjectHandle, unsigned, unsigned)) \
  X(graph_instantiate, cuGraphInstantiateWithFlags, (GraphExecHandle*, GraphHandle, std::uint64_t)) \
  X(graph_destroy, cuGraphDestroy, (GraphHandle)) \
  X(graph_launch, cuGraphLaunch, (GraphExecHandle, StreamHandle)) \
  X(graph_exec_destroy, cuGraphExecDestroy, (GraphExecHandle)) \
  X(event_create, cuEventCreate, (EventHandle*, unsigned)) \
  X(event_destroy, cuEventDestroy_v2, (EventHandle)) \
  X(event_record, cuEventRecord, (EventHandle, StreamHandle)) \
  X(event_query, cuEventQuery, (EventHandle)) \
  X(event_synchronize, cuEventSynchronize, (EventHandle)) \
  X(event_elapsed, cuEventElapsedTime, (float*, EventHandle, EventHandle)) \
  X(link_create, cuLinkCreate_v2, (unsigned, const LinkOption*, void**, LinkHandle*)) \
  X(link_add, cuLinkAddData_v2, \
    (LinkHandle, int, const void*, std::size_t, const char*, unsigned, const LinkOption*, void**)) \
  X(link_complete, cuLinkComplete, (LinkHandle, void**, std::size_t*)) \
  X(link_destroy, cuLinkDestroy, (LinkHandle)) \
  X(module_load, cuModuleLoadDataEx, \
    (ModuleHandle*, const void*, unsigned, const LinkOption*, void**)) \
  X(module_unload, cuModuleUnload, (ModuleHandle)) \
  X(module_function, cuModuleGetFunction, (FunctionHandle*, ModuleHandle, const char*)) \
  X(function_get, cuFuncGetAttribute, (int*, FunctionAttribute, FunctionHandle)) \
  X(function_set, cuFuncSetAttribute, (FunctionHandle, FunctionAttribute, int)) \
  X(active_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, \
    (int*, FunctionHandle, int, std::size_t)) \
  X(encode_tensor_map, cuTensorMapEncodeTiled, \
    (void*, int, unsigned, const void*, const std::uint64_t*, const std::uint64_t*, const unsigned*, \
     const unsigned*, int, int, int, int)) \
  X(launch, cuLaunchKernel, \
    (FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
     StreamHandle, const void* const*, void**)) \
  X(launch_with, cuLaunchKernelEx, (const LaunchConfig*, FunctionHandle, const void* const*, void**))
// clang-format on

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator.
#define INGOT_DECLARE(name, symbol, parameters) Result(*name) parameters = nullptr;
  INGOT_DRIVER_FUNCTIONS(INGOT_DECLARE)
#undef INGOT_DECLARE
};

/// Loads and starts the driver. The result has only why that failed, if it did. Called once.
runtime::Discovery load_driver();

/// As 13000.
int driver_version();
/// The newest PTX that the driver takes, as 88.
int ptx_version();

/// After `load_driver` has succeeded.
const Driver& driver();

/// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
std::string describe(Result result);

}  // namespace ingot::cuda
