// Code and launches. The linker's "cubin" is the PTX itself, and a real cubin is taken unread. A
// launch is checked but runs nothing.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string_view>
#include <utility>

#include "launches.hpp"
#include "state.hpp"

namespace stand_in {

struct Function {
  int most_dynamic_bytes = 48 * 1024;
  std::size_t local_bytes = 0;
};

/// The start of `CUlaunchConfig`.
struct LaunchConfig {
  unsigned groups[3];
  unsigned threads[3];
  unsigned dynamic_bytes;
  Stream* stream;
};

struct Module {
  std::string ptx;
  std::deque<Function> functions;
};

namespace {

std::function<void(const Launch&)>& launch_observer() {
  static auto& observer = *new std::function<void(const Launch&)>;
  return observer;
}

bool is_cubin(std::string_view code) { return code.starts_with("\177ELF"); }

/// Of all the module's functions together.
std::size_t local_bytes_in(std::string_view ptx) {
  std::size_t bytes = 0;
  for (std::size_t at = 0; (at = ptx.find(".local .", at)) != std::string_view::npos; ++at) {
    bytes += std::strtoull(&ptx[ptx.find('[', at) + 1], nullptr, 10);
  }
  return bytes;
}

/// The driver has room for the most that any launch has needed, for every thread that the card
/// holds.
Result reserve_local_memory(std::size_t each) {
  static auto& reserved = *new std::map<std::uint64_t, std::size_t>;  // By context.
  Card& card = *current();
  const std::size_t bytes =
      each * static_cast<std::size_t>(card.multiprocessors * card.threads_per_multiprocessor());
  std::size_t& held = reserved[card.context_id];
  if (bytes <= held) return success;
  if (bytes - held > card.memory - card.allocated) return out_of_memory;
  card.allocated += bytes - held;
  held = bytes;
  return success;
}

bool suits_the_card(std::string_view ptx) {
  if (is_cubin(ptx)) return true;
  constexpr std::string_view directive = ".target sm_";
  const std::size_t place = ptx.find(directive);
  if (place == std::string_view::npos) return false;
  char* end = nullptr;
  const long target = std::strtol(&ptx[place + directive.size()], &end, 10);
  return *end == 'a' ? target == current()->architecture : target <= current()->architecture;
}

}  // namespace

void observe_launches(std::function<void(const Launch&)> observer) {
  const auto lock = enter();
  launch_observer() = std::move(observer);
}

extern "C" {

Result cuLinkCreate_v2(unsigned /*count*/, const int* /*options*/, void** /*values*/,
                       std::string** link) {
  *link = new std::string;
  return success;
}

Result cuLinkAddData_v2(std::string* link, int /*type*/, const char* ptx, std::size_t /*bytes*/,
                        const char* /*name*/, unsigned /*count*/, const int* /*options*/,
                        void** /*values*/) {
  *link = ptx;
  return suits_the_card(ptx) ? success : invalid_ptx;
}

Result cuLinkComplete(std::string* link, void** cubin, std::size_t* bytes) {
  *cubin = link->data();
  *bytes = link->size();
  return success;
}

Result cuLinkDestroy(std::string* link) {
  delete link;
  return success;
}

Result cuModuleLoadDataEx(Module** module, const char* ptx, unsigned /*count*/,
                          const int* /*options*/, void** /*values*/) {
  auto lock = enter();
  if (const Result error = unsafe_call_error()) return error;
  if (!suits_the_card(ptx)) return invalid_ptx;
  await_device(lock);
  *module = new Module{ptx, {}};
  return success;
}

Result cuModuleUnload(Module* module) {
  auto lock = enter();
  if (const Result error = unsafe_call_error()) return error;
  await_device(lock);
  delete module;
  return success;
}

Result cuModuleGetFunction(Function** function, Module* module, const char* name) {
  const auto lock = enter();
  if (!is_cubin(module->ptx) &&
      module->ptx.find(std::string(".entry ") + name) == std::string::npos)
    return not_found;
  *function = &module->functions.emplace_back();
  (*function)->local_bytes = local_bytes_in(module->ptx);
  return success;
}

Result cuFuncGetAttribute(int* value, int attribute, Function* function) {
  constexpr int max_threads = 0;
  constexpr int local_bytes = 3;
  constexpr int registers = 4;
  *value = 0;
  if (attribute == max_threads) *value = 1024;
  if (attribute == local_bytes) *value = static_cast<int>(function->local_bytes);
  if (attribute == registers) *value = 32;
  return success;
}

/// Only the most dynamic shared memory.
Result cuFuncSetAttribute(Function* function, int /*attribute*/, int value) {
  const auto lock = enter();
  if (value > current()->shared_bytes()) return invalid_value;
  function->most_dynamic_bytes = value;
  return success;
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function* /*function*/, int threads,
                                                   std::size_t bytes) {
  *blocks = std::min(current()->threads_per_multiprocessor() / threads,
                     current()->shared_bytes() / std::max(static_cast<int>(bytes), 1));
  return success;
}

Result cuTensorMapEncodeTiled() { return current()->architecture >= 90 ? success : invalid_value; }

Result cuLaunchKernel(Function* function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                      unsigned x, unsigned y, unsigned z, unsigned dynamic_bytes, Stream* stream,
                      void** parameters, void** /*extra*/) {
  const auto lock = enter();
  if (groups_x > INT32_MAX || std::max(groups_y, groups_z) > 65535 || x * y * z > 1024 || z > 64 ||
      std::cmp_greater(dynamic_bytes, function->most_dynamic_bytes)) {
    return invalid_value;
  }
  if (const Result error = reserve_local_memory(function->local_bytes)) return error;
  if (const auto& observer = launch_observer()) {
    observer({{groups_x, groups_y, groups_z}, dynamic_bytes, function->local_bytes, parameters});
  }
  return enqueue(stream, [card = current()] {
    if (card->traits.contains("watchdog")) card->fault = launch_timeout;
    return true;
  });
}

/// Its attributes change nothing here.
Result cuLaunchKernelEx(const LaunchConfig* config, Function* function, void** parameters,
                        void** extra) {
  const auto& [groups, threads, dynamic_bytes, stream] = *config;
  return cuLaunchKernel(function, groups[0], groups[1], groups[2], threads[0], threads[1],
                        threads[2], dynamic_bytes, stream, parameters, extra);
}
}

}  // namespace stand_in
