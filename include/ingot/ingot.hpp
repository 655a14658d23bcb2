#pragma once

#include <ingot/array/array.hpp>
#include <ingot/array/view.hpp>
#include <ingot/core/errors.hpp>
#include <ingot/core/index.hpp>
#include <ingot/kernel/barrier.hpp>
#include <ingot/kernel/indexing.hpp>
#include <ingot/kernel/math.hpp>
#include <ingot/kernel/threadgroup.hpp>
#include <ingot/launch/launch.hpp>
#include <ingot/runtime/device.hpp>
#include <ingot/runtime/queue.hpp>
