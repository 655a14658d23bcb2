#!/usr/bin/env python3
"""check.py <bridge library>: shares tensors with PyTorch. Skipped (status 77) without it."""

import ctypes
import os
import sys
from ctypes import c_bool, c_char_p, c_size_t, c_void_p, py_object

try:
    import torch
except ImportError:
    sys.exit(77)


def declare(function, result, *parameters):
    function.restype, function.argtypes = result, parameters
    return function


bridge, python = ctypes.CDLL(sys.argv[1]), ctypes.pythonapi
round_trip = declare(bridge.round_trip, c_void_p, c_void_p, c_char_p)
sevens = declare(bridge.sevens, c_void_p, c_bool)
live_bytes = declare(bridge.live_bytes, c_size_t)
open_capsule = declare(python.PyCapsule_GetPointer, c_void_p, py_object, c_char_p)
rename_capsule = declare(python.PyCapsule_SetName, ctypes.c_int, py_object, c_char_p)
new_capsule = declare(python.PyCapsule_New, py_object, c_void_p, c_char_p, c_void_p)
FRESH, USED = b"dltensor", b"used_dltensor"
device = os.environ["INGOT_DEVICE"]


def receive(pointer):
    return torch.from_dlpack(new_capsule(pointer, FRESH, None))


def through_ingot(tensor, dtype):
    if tensor.is_cuda:
        torch.cuda.synchronize()
    capsule = torch.utils.dlpack.to_dlpack(tensor)
    pointer = round_trip(open_capsule(capsule, FRESH), str(dtype).encode())
    if pointer is None:
        return None
    rename_capsule(capsule, USED)
    return receive(pointer)


def check_round_trips(dtype):
    whole = torch.arange(60, device=device).reshape(6, 10).remainder(7).to(dtype)
    for tensor in (whole[1:, 3::2], whole.T[2:], whole[4:5], whole[:0], whole):
        expected = tensor.clone()
        expected[:1] = 1
        back = through_ingot(tensor, dtype)
        assert back.dtype == dtype and back.device == tensor.device
        assert torch.equal(tensor, expected) and torch.equal(back.T, expected)
        assert back.data_ptr() == tensor.data_ptr()


for name in "bool uint8 int64 float16 bfloat16 float32 complex128".split():
    check_round_trips(getattr(torch, name))
assert through_ingot(torch.zeros(2, 2, device=device), torch.int64) is None
assert device == "cpu" or torch.cuda.memory_allocated() == 0

for shared in (False, True):
    ours = receive(sevens(shared))
    assert ours.device.type == ("cpu" if shared else device)
    assert ours.tolist() == [[7] * 3] * 2 and live_bytes() > 0
    del ours
    assert live_bytes() == 0
print("PyTorch", torch.__version__, "and Ingot agree on", device)
