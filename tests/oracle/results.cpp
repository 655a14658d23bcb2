#include "oracle/results.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

namespace oracle {
namespace {

u64 integer_bits(std::mt19937_64& random, Fill fill, std::size_t bytes) {
  if (fill == Fill::noise) return random();
  if (fill == Fill::small) return (random() % 7) - 2;
  const u64 top = u64{1} << ((8 * bytes) - 1);
  const u64 edges[] = {0, 1, ~u64{0}, top, top - 1, top + 1, top >> 1U, 127, 128, 255, 256};
  return edges[random() % std::size(edges)];
}

template <class T>
T real_value(std::mt19937_64& random, Fill fill) {
  using Limits = std::numeric_limits<T>;
  if (fill == Fill::noise) return static_cast<T>(static_cast<i32>(random())) / 1000003;
  if (fill == Fill::small) return static_cast<T>(static_cast<int>(random() % 11) - 4) / 2;
  const T edges[] = {0,
                     1,
                     2.5,
                     8388609,
                     Limits::max(),
                     Limits::min(),
                     Limits::denorm_min(),
                     Limits::infinity(),
                     Limits::quiet_NaN()};
  const T edge = edges[random() % std::size(edges)];
  return random() % 2 == 0 ? edge : -edge;
}

/// A struct is taken a byte at a time.
std::size_t word_bytes(const Contents& contents) {
  const std::size_t bytes = contents.element_bytes;
  return bytes <= 8 && std::has_single_bit(bytes) ? bytes : 1;
}

template <class Visit>
void for_each_word(const std::vector<Buffer>& buffers, Visit visit) {
  for (std::size_t number = 0; number < buffers.size(); ++number) {
    const auto& [contents, bytes] = buffers[number];
    const std::size_t size = word_bytes(contents);
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      u64 word = 0;
      std::memcpy(&word, &bytes[at], size);
      const bool is_nan =
          contents.is_real && (size == 4 ? std::isnan(std::bit_cast<f32>(static_cast<u32>(word)))
                                         : std::isnan(std::bit_cast<f64>(word)));
      visit(number, at / size, is_nan ? ~u64{0} : word);
    }
  }
}

}  // namespace

std::vector<Case>& cases() {
  static std::vector<Case> all;
  return all;
}

bool add_cases(const char* family, u64 first_seed, std::initializer_list<void (*)()> list) {
  for (const auto run : list) {
    cases().push_back({family + ("-" + std::to_string(first_seed)), first_seed, run});
    ++first_seed;
  }
  return true;
}

Buffer initial_buffer(u64 seed, std::size_t number, const Contents& contents) {
  std::mt19937_64 random((seed * 16) + number);
  std::vector<u8> bytes(contents.count * contents.element_bytes);
  const std::size_t size = word_bytes(contents);
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    u64 word = integer_bits(random, contents.fill, size);
    if (contents.is_real) {
      word = size == 4 ? std::bit_cast<u32>(real_value<f32>(random, contents.fill))
                       : std::bit_cast<u64>(real_value<f64>(random, contents.fill));
    }
    std::memcpy(&bytes[at], &word, size);
  }
  return {contents, bytes};
}

std::string Result::listing() const {
  std::string text = failed ? "fails\n" : "ends\n";
  for_each_word(buffers, [&](std::size_t number, std::size_t index, u64 word) {
    text += "array " + std::to_string(number) + " [" + std::to_string(index) + "] " +
            std::to_string(word) + "\n";
  });
  return text;
}

std::string Result::summary() const {
  u64 hash = 0;
  for_each_word(buffers, [&](std::size_t, std::size_t, u64 word) {
    hash = (hash + word + 1) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29U;
  });
  return (failed ? "fails:" : "ends:") + std::to_string(hash);
}

}  // namespace oracle
