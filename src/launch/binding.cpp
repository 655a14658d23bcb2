#include "launch/binding.hpp"

#include <cstdio>

#include "launch/checks.hpp"
#include "runtime/text.hpp"

namespace ingot::launcher {
namespace {

[[noreturn]] void refuse_pointer(const Program& program, const std::string& holder,
                                 const void* pointer) {
  std::array<char, 32> address{};
  std::snprintf(address.data(), address.size(), "%p", pointer);
  refuse_launch(
      program.name(),
      "it uses a pointer (" + std::string(address.data()) + ", in " + holder +
          ") to host memory or to a freed array, which a kernel cannot reach.\n"
          "  Capture by value: [=] in place of [&], and [*this] in a member function.\n"
          "  Keep data in an Array: to_device(vector) copies it, and wrap(span) shares it.");
}

std::string holder_of(const compiler::Analysis& analysis, std::uint32_t offset) {
  for (const compiler::CopiedGlobal& global : analysis.globals) {
    if (offset - global.to.offset < global.to.size)
      return "the global variable '" + global.name + "'";
  }
  return "an argument or capture";
}

}  // namespace

Binding::Binding(const Program& program, const detail::Call& call, Device device,
                 std::span<const Resource> resources)
    : program_(program),
      device_(device),
      block_(static_cast<const std::byte*>(call.block), call.size) {
  const compiler::Analysis& analysis = program.analysis();
  if (!analysis.globals.empty() || !analysis.patches.empty()) {
    copy_.resize(analysis.block_size);
    std::memcpy(copy_.data(), call.block, call.size);
    for (const compiler::CopiedGlobal& global : analysis.globals) {
      const std::byte* from = program.host_address(global.from, nullptr);
      // A weak variable may be absent.
      if (from != nullptr) std::memcpy(copy_.data() + global.to.offset, from, global.to.size);
    }
    for (const compiler::Patch& patch : analysis.patches) {
      std::memcpy(copy_.data() + patch.offset, &patch.value, sizeof(patch.value));
    }
    block_ = copy_;
  }

  owners_.reserve(analysis.pointers.size() + resources.size());
  uses_.reserve(owners_.capacity());
  targets_.reserve(analysis.pointers.size());
  for (const compiler::PointerSlot& slot : analysis.pointers) {
    const auto* pointer = read<const void*>(slot.offset);
    targets_.push_back(use(pointer, slot.writes));
    if (targets_.back() == nullptr && pointer != nullptr && !slot.in_union) {
      refuse_pointer(program, holder_of(analysis, slot.offset), pointer);
    }
  }
  for (const Resource& resource : resources) {
    if (use(resource.address, true) == nullptr && resource.address != nullptr) {
      refuse_pointer(program, "its resources", resource.address);
    }
  }
}

const runtime::Allocation* Binding::use(const void* pointer, bool writes) {
  const auto found = pointer == nullptr ? std::nullopt : runtime::locate(pointer, device_);
  if (!found) return nullptr;
  owners_.emplace_back(found->allocation);
  if (found->device != device_) {
    refuse_launch(program_.name(),
                  "it would run on " + runtime::describe(device_) + ", but uses an array on " +
                      runtime::describe(found->device) +
                      ". Copy it over with to_device(array), or with copy(from, to).");
  }
  uses_.push_back({found->allocation, writes});
  host_visible_ |= found->host_visible;
  return found->allocation;
}

}  // namespace ingot::launcher
