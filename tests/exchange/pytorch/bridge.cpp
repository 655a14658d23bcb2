// What check.py calls, to pass DLPack tensors between PyTorch and Ingot in one process.

#include <complex>
#include <cstdint>
#include <string_view>

#include <ingot/core/errors.hpp>
#include <ingot/exchange/dlpack.hpp>

using namespace ingot;

namespace {

/// Sets the first row to one in place, and returns the transpose. Null if it is refused.
template <class T>
DLManagedTensor* mark_and_transpose(DLManagedTensor* tensor) try {
  const Array<T, 2> a = from_dlpack<T, 2>(tensor);
  if (!a.empty()) a.select(0, 0).fill(T(1));
  return to_dlpack(a.transpose());
} catch (const Error&) {
  return nullptr;
}

}  // namespace

extern "C" {

DLManagedTensor* round_trip(DLManagedTensor* tensor, const char* name) {
  const std::string_view type = name;
  if (type == "torch.bool") return mark_and_transpose<bool>(tensor);
  if (type == "torch.uint8") return mark_and_transpose<std::uint8_t>(tensor);
  if (type == "torch.int64") return mark_and_transpose<std::int64_t>(tensor);
  if (type == "torch.float16") return mark_and_transpose<half>(tensor);
  if (type == "torch.bfloat16") return mark_and_transpose<bfloat16>(tensor);
  if (type == "torch.float32") return mark_and_transpose<float>(tensor);
  return mark_and_transpose<std::complex<double>>(tensor);
}

DLManagedTensor* sevens(bool shared) {
  DLManagedTensor* tensor = to_dlpack(full(7.0f, 2, 3, shared ? Storage::shared : Storage::device));
  // PyTorch refuses kDLCUDAHost, though it is memory that the CPU can use.
  if (shared) tensor->dl_tensor.device.device_type = kDLCPU;
  return tensor;
}

std::size_t live_bytes() { return device().memory().live; }
}
