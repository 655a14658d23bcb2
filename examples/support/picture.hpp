#pragma once

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <ingot/array/array.hpp>

#include "output_file.hpp"

namespace support {

struct Pixel {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
  friend bool operator==(const Pixel&, const Pixel&) = default;
};

/// From amounts of light, which are clipped at 1, with a gamma of 2.
inline Pixel to_pixel(float red, float green, float blue) {
  const auto level = [](float light) {
    return static_cast<std::uint8_t>(255.9f * std::sqrt(std::clamp(light, 0.0f, 1.0f)));
  };
  return {level(red), level(green), level(blue)};
}

inline void save_png(const std::string& path, const ingot::Array<Pixel, 2>& picture) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = picture.extent(1);
  png.height = picture.extent(0);
  png.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::byte> bytes(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, picture.to_vector().data(), 0,
                                nullptr) == 0) {
    throw std::runtime_error("cannot encode " + path + ": " + png.message);
  }
  OutputFile(path).finish({bytes.data(), size});
}

}  // namespace support
