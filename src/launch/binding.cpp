#include "launch/binding.hpp"

#include <algorithm>
#include <cstdio>

#include "abi/launch.hpp"
#include "launch/checks.hpp"
#include "launch/loan/loan.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/memory/allocation.hpp"
#include "runtime/memory/view_extents.hpp"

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
          "  Hold host memory by a std::span, and keep an Array for as long as its views.");
}

[[noreturn]] void refuse_device(const std::string& kernel, Device device, std::size_t argument,
                                Device other) {
  refuse_launch(kernel, "it would run on " + runtime::describe(device) + ", but " +
                            (argument == 0 ? "uses an array"
                                           : "argument " + std::to_string(argument) + " is") +
                            " on " + runtime::describe(other) +
                            ". Copy it over with to_device(array), or with copy(from, to).");
}

std::string holder_of(const compiler::Analysis& analysis, std::uint32_t offset) {
  for (const compiler::CopiedGlobal& global : analysis.globals) {
    if (offset - global.to.offset < global.to.size)
      return "the global variable '" + global.name + "'";
  }
  return "an argument or capture";
}

[[noreturn]] void refuse_slot(const Program& program, const compiler::PointerSlot& slot,
                              const void* pointer) {
  const compiler::Analysis& analysis = program.analysis();
  if (analysis.loan) {
    const auto found =
        std::ranges::find(analysis.loan->names, slot.offset, &abi::loan::Name::offset);
    if (found != analysis.loan->names.end() && !found->name.empty()) {
      if (found->is_bare) refuse_bare_pointer(program.name(), found->name, found->container);
      refuse_pointer(program, "'" + found->name + "'", pointer);
    }
  }
  refuse_pointer(program, holder_of(analysis, slot.offset), pointer);
}

/// The launch's memory, with the narrowest gaps closed until the ranges fit.
abi::Reach reach_of(std::span<const runtime::Use> uses, std::span<const Piece> borrowed) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;
  for (const Piece& piece : borrowed) {
    const auto start = reinterpret_cast<std::uintptr_t>(piece.host);
    spans.emplace_back(start, start + piece.bytes);
  }
  for (const runtime::Use& use : uses) {
    const auto start = reinterpret_cast<std::uintptr_t>(use.allocation->data);
    spans.emplace_back(start, start + use.allocation->bytes);
  }
  std::ranges::sort(spans);
  abi::Reach reach{};
  for (std::uint64_t gap = 0;; gap = (gap * 4) + 1) {
    std::size_t count = 0;
    for (const auto& span : spans) {
      if (count == 0 || span.first >= spans[count - 1].second + gap) spans[count++] = span;
      spans[count - 1].second = std::max(spans[count - 1].second, span.second);
    }
    spans.resize(count);
    if (count <= abi::Reach::most_ranges) break;
  }
  for (const auto& [start, end] : spans) reach.ranges[reach.count++] = {start, end - start};
  return reach;
}

}  // namespace

void Reached::start(const std::string& kernel, Device device) {
  kernel_ = &kernel;
  device_ = device;
  host_visible_ = false;
  uses_.clear();
}

const runtime::Allocation* Reached::add(const void* pointer, bool writes, bool doubtful,
                                        std::size_t argument) {
  const auto found = pointer == nullptr ? std::nullopt : runtime::locate(pointer, device_);
  if (!found) return nullptr;
  owners_.emplace_back(found->allocation);
  if (found->device != device_) {
    if (doubtful) return nullptr;
    refuse_device(*kernel_, device_, argument, found->device);
  }
  uses_.push_back({found->allocation, writes});
  host_visible_ |= found->host_visible;
  return found->allocation;
}

Binding::Binding() = default;
Binding::~Binding() = default;

void Binding::release() {
  release_arrays();
  if (loan_) loan_->release();
}

void Binding::complete_block(const detail::Call& call, Device device) {
  const Program& program = *program_;
  const compiler::Analysis& analysis = program.analysis();
  copy_.assign(analysis.block_size, {});
  std::memcpy(copy_.data(), call.block, call.size);
  for (const compiler::CopiedGlobal& global : analysis.globals) {
    const std::byte* from = program.host_address(global.from, nullptr);
    // A weak variable may be absent.
    if (from != nullptr) std::memcpy(copy_.data() + global.to.offset, from, global.to.size);
  }
  if (program.borrows()) [[unlikely]] {
    if (!loan_) loan_ = std::make_unique<Loan>();
    loan_->take(program, device, copy_.data(), *this);
  }
  // Only now, since the loan tells a `std::function`'s target by the host's address of its code.
  for (const compiler::Patch& patch : analysis.patches) {
    std::memcpy(copy_.data() + patch.offset, &patch.value, sizeof(patch.value));
  }
  if (std::optional<std::uint32_t> slot = analysis.host_code) {
    for (const compiler::HostCode& code : program.request().host_code) {
      std::memcpy(&copy_[*slot], static_cast<const void*>(&code.address), sizeof(code.address));
      *slot += sizeof(code.address);
    }
  }
  block_ = copy_;
}

void Binding::bind(const Program& program, const detail::Call& call, Device device,
                   std::span<const Resource> resources) {
  program_ = &program;
  start(program.name(), device);
  block_ = {static_cast<const std::byte*>(call.block), call.size};
  targets_.clear();
  const compiler::Analysis& analysis = program.analysis();
  if (!analysis.globals.empty() || !analysis.patches.empty() || analysis.reach ||
      analysis.host_code || program.borrows()) {
    complete_block(call, device);
  }

  if (program.borrows() && loan_->findings().instead) {
    targets_.resize(analysis.pointers.size());
    return;
  }

  for (const compiler::PointerSlot& slot : analysis.pointers) {
    if (const runtime::Allocation* lent =
            program.borrows() ? loan_->target_at(slot.offset) : nullptr) {
      targets_.push_back(lent);
      continue;
    }
    const auto* pointer = read<const void*>(slot.offset);
    const runtime::Allocation* target = add(pointer, slot.writes, slot.doubtful);
    if (target != nullptr && target->foreign) check_wrapped(slot, *target);
    if (target == nullptr && pointer != nullptr && !slot.doubtful)
      refuse_slot(program, slot, pointer);
    targets_.push_back(target);
  }
  for (const Resource& resource : resources) {
    if (add(resource.address, true) == nullptr && resource.address != nullptr) {
      refuse_pointer(program, "its resources", resource.address);
    }
  }
  if (analysis.blind_access != compiler::BlindAccess::none || analysis.reach) bind_the_unseen();
}

void Binding::bind_the_unseen() {
  const compiler::Analysis& analysis = program_->analysis();
  if (analysis.blind_access != compiler::BlindAccess::none) {
    runtime::for_each_likely_pointer(block_, [&](const void* pointer) {
      add(pointer, analysis.blind_access == compiler::BlindAccess::writes, true);
    });
  }
  if (analysis.reach) {
    for (const runtime::Use& used : uses()) {
      if (analysis.blind_access != compiler::BlindAccess::none &&
          used.allocation->overrun_by != 0) {
        refuse_launch(program_->name(), runtime::describe_overrun(used.allocation->bytes));
      }
    }
    const abi::Reach reach =
        reach_of(uses(), program_->borrows() ? loan_->in_place() : std::span<const Piece>());
    std::memcpy(&copy_[*analysis.reach], &reach, sizeof(reach));
  }
}

void Binding::check_wrapped(const compiler::PointerSlot& slot, const runtime::Allocation& wrap) {
  auto* data = read<std::byte*>(slot.offset);
  // Where a view cannot be told from other bytes, any that was too large counts.
  bool fits = !slot.doubtful || wrap.overrun_by == 0;
  if (slot.view_rank > 0) {
    numbers_.resize(std::size_t{2} * slot.view_rank);
    std::memcpy(numbers_.data(), &block_[slot.offset + sizeof(void*)],
                numbers_.size() * sizeof(Index));
    const std::size_t element_bytes =
        slot.element_bytes != 0 ? slot.element_bytes : std::max<std::size_t>(wrap.overrun_by, 1);
    fits = wrap.holds(runtime::span_of(
        {data, element_bytes, slot.view_rank, numbers_.data(), &numbers_[slot.view_rank]}));
  } else if (data == wrap.data) {
    add(data - 1, slot.writes, true);  // It may be the end of the memory before.
  }
  if (!fits) refuse_launch(program_->name(), runtime::describe_overrun(wrap.bytes));
}

}  // namespace ingot::launcher
