#pragma once

// Where the work that this thread asks for goes.

#include <span>

#include "runtime/queue/command.hpp"
#include "runtime/queue/dispatch.hpp"

namespace ingot::runtime {

class Backend;
class QueueState;

/// This thread's queue on a device, opened at the first call.
QueueState& thread_queue(Backend& backend);
/// The same, or null if there has been no such call.
QueueState* existing_thread_queue(const Backend& backend);

/// The queue of a launch on `device`.
QueueState& queue_for(Device device, const Launch& config);

/// Whether the work that this thread gives `queue` is being recorded or captured, to run many
/// times.
bool is_repeated(const QueueState& queue);

/// Records a command if this thread is encoding a `CommandBuffer`, and else pushes it on `queue`.
void post(QueueState& queue, Command&& command, std::span<const Use> uses, bool submit = false);

}  // namespace ingot::runtime
