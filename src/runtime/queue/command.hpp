#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "abi/launch.hpp"
#include "runtime/device/executable.hpp"

namespace ingot::runtime {

/// Commands that a stream has prepared to run again and again.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  virtual ~Graph() = default;
};

/// The bytes of borrowed memory that are copied for one launch.
struct Moved {
  std::size_t to_device = 0;
  std::size_t to_host = 0;
};

/// One step of a queue.
struct Command {
  enum class Kind : std::uint8_t {
    order,  ///< Does nothing, after the work that it depends on.
    kernel,
    fill,
    copy,
    replay,
  };

  Kind kind = Kind::order;
  bool prints = false;
  /// Of a kernel, or of a replay that draws random numbers; otherwise 0.
  std::uint64_t seed = 0;

  // A kernel.
  std::shared_ptr<const Executable> executable{};
  bool may_fault = true;
  bool is_range = false;
  Dim3 range{};
  Dim3 groups{};
  Dim3 threads{};
  std::array<std::uint32_t, 8> slot_bytes{};
  std::size_t threadgroup_bytes = 0;
  std::span<const std::byte> block{};
  Moved moved{};

  // A fill or a copy. A fill's `to` and `bytes` are multiples of `period`, which is 1, 2 or 4.
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t bytes = 0;
  std::uint32_t pattern = 0;  ///< Repeats after `period` bytes.
  std::uint32_t period = 1;

  std::shared_ptr<const Graph> graph{};
};

/// A command with its own, aligned copy of the argument block. Assigning reuses the room.
class StoredCommand {
 public:
  StoredCommand() = default;
  explicit StoredCommand(Command command) { assign(std::move(command)); }
  StoredCommand(const StoredCommand& other) : StoredCommand(other.command_) {}
  StoredCommand(StoredCommand&&) = default;
  StoredCommand& operator=(const StoredCommand&) = delete;
  StoredCommand& operator=(StoredCommand&&) = default;
  ~StoredCommand() = default;

  void assign(Command&& command);
  /// Lets go of what the command shares.
  void clear();

  [[nodiscard]] const Command& get() const { return command_; }

 private:
  struct alignas(abi::block_alignment) Line {
    std::array<std::byte, abi::block_alignment> bytes;
  };

  Command command_;
  std::vector<Line> block_;
};

/// The header of a kernel's launch, which covers its whole range. `counter` numbers the launches.
abi::LaunchHeader launch_header(const Command& command, abi::QueueStatus* status,
                                std::uint32_t& counter);

/// A number that no earlier call returned, and not 0.
std::uint64_t next_seed();

}  // namespace ingot::runtime
