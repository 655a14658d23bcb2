#include "launch/loan/residence.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <string_view>

#include <ingot/launch/resident.hpp>

#include "base/own_stack.hpp"
#include "launch/binding.hpp"
#include "launch/loan/loan.hpp"
#include "launch/loan/sharing.hpp"
#include "runtime/queue/recording.hpp"

namespace ingot {
namespace launcher {
namespace {

struct Residences {
  std::mutex mutex;
  std::vector<std::shared_ptr<Residence>> list;
  std::atomic<bool> any = false;
};

Residences& residences() {
  static Residences all;
  return all;
}

const Findings& walk(const Program& program, const detail::Call& call, Device device,
                     std::vector<std::byte>& block, Findings& found) {
  const auto* bytes = static_cast<const std::byte*>(call.block);
  block.assign(bytes, bytes + call.size);
  block.resize(std::max<std::size_t>(program.analysis().block_size, call.size));
  Reached arrays;
  arrays.start(program.name(), device);
  found.clear();
  if (program.analysis().loan && program.analysis().loan->borrows())
    Walk(program, Walk::Purpose::keep, device, arrays, found).run(block.data());
  return found;
}

std::vector<const Piece*> by_address(const Findings& found,
                                     const std::vector<std::uint32_t>& homes) {
  std::vector<const Piece*> sorted;
  sorted.reserve(homes.size());
  for (const std::uint32_t home : homes) sorted.push_back(&found.pieces[home]);
  std::ranges::sort(sorted, {}, &Piece::host);
  return sorted;
}

}  // namespace

std::shared_ptr<Residence> Residence::take(const detail::Call& call, Device device) {
  runtime::Backend& backend = runtime::Backend::of(device);
  runtime::QueueState& queue = runtime::thread_queue(backend);
  runtime::refuse_while_encoding("make a ResidentScope");
  queue.refuse_while_captured("make a ResidentScope");
  auto made = std::make_shared<Residence>();
  made->device_ = device;
  const auto first = on_own_stack([&] {
    return find_program(call, {.name = "ResidentScope"}, device)
        ->with_borrowing(compiler::Borrowing::everything);
  });
  made->program_ = settled(first, call.block, [&](const Program& program) {
    return &walk(program, call, device, made->block_, made->found_);
  });
  std::vector<std::uint32_t> homes;
  if (backend.abilities().has_own_memory) {
    made->image_.place(backend, true);
    homes = made->image_.homes();
  } else {
    find_homes(made->found_.pieces, {}, homes);
  }
  made->homes_ = by_address(made->found_, homes);
  made->written_ = std::vector<std::atomic<bool>>(made->found_.pieces.size());
  if (made->has_copy()) {
    made->image_.upload(queue);
    made->hash_ = made->hash_of_host();
  }

  const std::scoped_lock lock(residences().mutex);
  for (const auto& other : residences().list) {
    if (std::ranges::any_of(made->homes_,
                            [&](const Piece* home) { return other->home_of(home->span()); }))
      throw Error(
          "cannot make a ResidentScope: some of its data is resident already. Name it only once.");
  }
  residences().list.push_back(made);
  residences().any = true;
  return made;
}

std::size_t Residence::hash_of_host() const {
  std::atomic<std::size_t> total = 0;
  share_homes(found_.pieces, image_.homes(),
              [&](const Piece& home, std::size_t at, std::size_t size) {
                const std::string_view bytes(reinterpret_cast<const char*>(home.host + at), size);
                total.fetch_add(std::hash<std::string_view>()(bytes) *
                                    (std::bit_cast<std::uintptr_t>(bytes.data()) | 1U),
                                std::memory_order_relaxed);
              });
  return total;
}

/// The host may have freed some of the memory, so it is read only if the objects still lead to it.
bool Residence::host_is_unchanged(const detail::Call& call) const {
  std::vector<std::byte> block;
  Findings now;
  std::vector<std::uint32_t> homes;
  walk(*program_, call, device_, block, now);
  find_homes(now.pieces, {}, homes);
  return std::ranges::equal(by_address(now, homes), homes_,
                            [](const Piece* a, const Piece* b) {
                              return a->host == b->host && a->bytes == b->bytes;
                            }) &&
         (has_copy() ? hash_of_host() == hash_
                     : std::ranges::all_of(found_.kept, [](const Findings::Kept& word) {
                         return read_at<std::uintptr_t>(word.at) == word.value;
                       }));
}

void Residence::give_back(const detail::Call& call) {
  const auto leave = [&] {
    const std::scoped_lock lock(residences().mutex);
    std::erase_if(residences().list, [&](const auto& other) { return other.get() == this; });
    residences().any = !residences().list.empty();
  };
  runtime::QueueState& queue = runtime::thread_queue(runtime::Backend::of(device_));
  std::optional<std::string> resized;
  bool unchanged = false;
  try {
    unchanged = host_is_unchanged(call);
    if (unchanged && has_copy()) {
      for (const Piece* home : homes_) {
        if (!is_written(*home)) found_.pieces[home->home].grain = 0;
      }
      image_.give_back(queue);
      resized = restore_containers(found_);
    }
  } catch (...) {
    leave();
    throw;
  }
  leave();
  queue.synchronize();
  if (!unchanged) {
    throw Error(
        "the host has changed or resized data while it was resident, so kernels did not see the "
        "change, and their results cannot be given back. Change it inside ResidentScope::on_host.");
  }
  if (resized) {
    throw Error("a kernel resized or replaced a container in '" + *resized +
                "' while it was resident. That has been undone. Give it its size beforehand.");
  }
}

std::vector<std::shared_ptr<Residence>> Residence::all_with_copies() {
  std::vector<std::shared_ptr<Residence>> found;
  if (!residences().any) return found;
  const std::scoped_lock lock(residences().mutex);
  std::ranges::copy_if(residences().list, std::back_inserter(found), &Residence::has_copy);
  return found;
}

std::byte* Residence::host_address(std::byte* address) {
  for (const auto& residence : all_with_copies()) {
    if (std::byte* found = residence->image_.host_address(address)) return found;
  }
  return address;
}

const Piece* Residence::home_of(runtime::Span span) const {
  const auto found = std::ranges::partition_point(
      homes_, [&](const Piece* home) { return home->span().last <= span.first; });
  return found != homes_.end() && (*found)->span().overlaps(span) ? *found : nullptr;
}

bool Residence::is_written(const Piece& home) const { return all_written_ || written_[home.home]; }

bool Residence::has_newer(runtime::Span span) const {
  const Piece* home = home_of(span);
  return home != nullptr && is_written(*home);
}

void Residence::note_use(const Piece& home, bool writes, bool deep_writes) {
  if (writes) written_[home.home] = true;
  if (deep_writes) all_written_ = true;
}

}  // namespace launcher

void* detail::take_resident(const Call& call) {
  return new std::shared_ptr(launcher::Residence::take(call, runtime::launch_device({})));
}

void detail::give_back_resident(void* residence, const Call& call) {
  const std::unique_ptr<std::shared_ptr<launcher::Residence>> owner(
      static_cast<std::shared_ptr<launcher::Residence>*>(residence));
  (*owner)->give_back(call);
}

}  // namespace ingot
