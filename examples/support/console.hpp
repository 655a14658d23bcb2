#pragma once

// What the applications share: numbers from the command line, and a report of progress.

#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "output_file.hpp"

namespace support {

/// The words after the program's name.
struct Arguments {
  int count;
  char** words;
  const char* usage;

  Arguments(int argc, char** argv, int most, const char* form)
      : count(argc - 1), words(argv + 1), usage(form) {
    for (const std::string_view word : std::span(words, count)) {
      if (word != "--help" && word != "-h") continue;
      std::printf("usage: %s\n", usage);
      std::exit(EXIT_SUCCESS);
    }
    if (count > most)
      throw std::invalid_argument(std::string("too many arguments\nusage: ") + usage);
  }

  /// The path of a file to write. It is tried now, so that a long run does not end in vain.
  [[nodiscard]] std::string output(int place, const char* otherwise) const {
    const char* path = place < count ? words[place] : otherwise;
    OutputFile::check(path);
    return path;
  }

  [[nodiscard]] int number(int place, int otherwise, int least, int most) const {
    if (place >= count) return otherwise;
    const std::string_view word = words[place];
    int value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc{} && *end == '\0' && value >= least && value <= most) return value;
    throw std::invalid_argument("'" + std::string(word) + "' is not a whole number from " +
                                std::to_string(least) + " to " + std::to_string(most) +
                                "\nusage: " + usage);
  }
};

/// Times a run, and lets it report once a second. A short run says nothing.
class Progress {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  /// Whether it is time for another line.
  bool due() {
    if (seconds() < next_) return false;
    next_ = seconds() + 1;
    return true;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_ = 1;
};

}  // namespace support
