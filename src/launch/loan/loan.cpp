#include "launch/loan/loan.hpp"

#include <algorithm>

#include "base/own_stack.hpp"
#include "launch/binding.hpp"
#include "launch/checks.hpp"

namespace ingot::launcher {
namespace {

bool has_many_threads(const runtime::Dispatch& dispatch) {
  return dispatch.is_range ? dispatch.range != Dim3(1)
                           : dispatch.groups != Dim3(1) || dispatch.threads != Dim3(1);
}

void check_findings(const Findings& found, const Program& program,
                    const runtime::Dispatch& dispatch) {
  if (found.race != nullptr && has_many_threads(dispatch))
    refuse_launch(program.name(), found.race->race + ".");
  if (found.resident_takes_pointers && found.on_host) {
    refuse_launch(program.name(),
                  "it stores pointers in resident data, and borrows other data that they may lead "
                  "to.\n  Name all of that in the ResidentScope, or store an index.");
  }
  if (const abi::loan::Region* region = found.unknown_class) {
    refuse_launch(
        program.name(),
        "it borrows '" + region->name +
            (region->is_base ? "', whose class is defined in a file that was compiled "
                               "without Ingot's plugin.\n  Compile that file with it."
                             : "', and reaches past the end of its type.\n  Hold the "
                               "object by its own type, or the elements by a std::span."));
  }
}

}  // namespace

void Loan::take(const Program& program, Device device, std::byte* block, Reached& reached) {
  runtime::Backend& backend = runtime::Backend::of(device);
  device_ = device;
  copies_ = backend.abilities().has_own_memory;
  for (const auto copying : {Walk::Purpose::copy_with_rows, Walk::Purpose::copy}) {
    image_.release();
    Walk(program, copies_ ? copying : Walk::Purpose::use_in_place, device, reached, found_)
        .run(block);
    group_slots();
    if (!copies_ || found_.instead || found_.pieces.empty()) return;
    if (image_.place(backend, false)) break;
  }
  reached.add(image_.address(), image_.moved().to_host > 0);
}

void Loan::group_slots() {
  std::ranges::sort(found_.slots, {},
                    [&](const auto& slot) { return found_.pieces[slot.second].host; });
  targets_.clear();
  std::size_t count = 0;
  for (const auto& [offset, number] : found_.slots) {
    const Piece& piece = found_.pieces[number];
    if (count == 0 || piece.host >= groups_[count - 1].span().last) {
      if (count++ == groups_.size()) groups_.emplace_back();
      groups_[count - 1].data = piece.host;
      groups_[count - 1].capacity = 0;
    }
    runtime::Allocation& group = groups_[count - 1];
    group.capacity =
        std::max(group.capacity, static_cast<std::size_t>(piece.span().last - group.data));
    targets_.emplace_back(offset, &group);
  }
}

const runtime::Allocation* Loan::target_at(std::int64_t offset) const {
  const auto found = std::ranges::find(targets_, offset, &decltype(targets_)::value_type::first);
  return found == targets_.end() ? nullptr : found->second;
}

std::span<const Piece> Loan::in_place() const {
  return copies_ ? std::span<const Piece>() : std::span(found_.pieces);
}

void Loan::run(const Program& program, const Launch& config, runtime::Dispatch& dispatch,
               detail::Callback enqueue) {
  check_findings(found_, program, dispatch);
  runtime::QueueState& queue = runtime::queue_for(device_, config);
  if ((found_.on_host || found_.resident) && is_repeated(queue)) {
    refuse_launch(program.name(),
                  "it borrows the host's memory, so it cannot be recorded or captured to run "
                  "later.\n  Keep the data in an Array.");
  }
  // A kernel that is sure to fail, or whose call has no target, seems to borrow less than it does.
  const bool is_cut_short = program.analysis().wants_host_code ||
                            std::ranges::none_of(dispatch.uses, &runtime::Use::writes);
  const bool waits = (found_.waits || is_cut_short) && !found_.resident && !is_repeated(queue);
  if (!found_.on_host && !waits) {
    enqueue();
    return;
  }
  dispatch.moved = image_.moved();
  image_.upload(queue);
  enqueue();
  const std::uint64_t serial = queue.last_queued();
  image_.give_back(queue);
  const std::optional<std::string> changed = restore_containers(found_);
  queue.wait(serial);
  if (changed) {
    throw LaunchError("kernel '" + program.name() + "' resized or replaced a container in '" +
                      *changed +
                      "', which it borrowed from the host. That has been undone. Give it its size "
                      "before the launch, and assign to its elements.");
  }
}

std::optional<std::string> restore_containers(const Findings& found) {
  std::optional<std::string> name;
  for (const Findings::Kept& word : found.kept) {
    if (read_at<std::uintptr_t>(word.at) == word.value) continue;
    std::memcpy(word.at, &word.value, sizeof(word.value));
    if (!name) name = word.region->name;
  }
  return name;
}

std::shared_ptr<Program> settled(const std::shared_ptr<Program>& first, const void* block,
                                 const std::function<const Findings*(Program&)>& bind) {
  for (std::shared_ptr<Program> program = first->with_most_code();;) {
    const Findings* found = bind(*program);
    if (found == nullptr || (!found->instead && found->new_code.empty())) return program;
    std::shared_ptr<Program> next = on_own_stack([&] {
      return completed(found->instead ? program->with_borrowing(*found->instead)
                                      : program->with_host_code(found->new_code, Effort::compile),
                       block, Effort::compile);
    });
    if (next == program) return program;
    if (next->request().borrowing == first->request().borrowing) first->note_most_code(next);
    program = std::move(next);
  }
}

}  // namespace ingot::launcher
