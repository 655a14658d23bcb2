#include <ingot/random/rand.hpp>

#include <mutex>

#include <ingot/random/tandem.hpp>

#include "random/device_fill.hpp"
#include "runtime/recording.hpp"

namespace ingot {
namespace detail::tandem {
namespace {

/// The generator of `rand` and `randn`. Its lock covers only taking a stretch, never a launch.
class SharedGenerator {
 public:
  void restart(const Key& key) {
    const std::scoped_lock lock(mutex_);
    stream_.key = key;
    position_ = 0;
  }

  Stretch take(const Recipe& recipe, std::uint64_t count) {
    const std::scoped_lock lock(mutex_);
    const Stretch stretch = stretch_of(stream_, position_, recipe, count);
    position_ = stretch.end;
    return stretch;
  }

 private:
  std::mutex mutex_;
  Stream stream_{Tandem(0).key(), __builtin_ctzll(Tandem::default_chunk_length)};
  std::uint64_t position_ = 0;
};

SharedGenerator& shared_generator() {
  static SharedGenerator generator;
  return generator;
}

}  // namespace

void fill_from_shared(const Recipe& recipe, const Elements& out, Device owner) {
  const auto take = [count = count_of(out)](const Recipe& same, std::uint64_t /*run*/) {
    return shared_generator().take(same, count);
  };
  if (runtime::current_recording() == nullptr) {
    fill_elements(recipe, take(recipe, 0), out, global_queue(owner));
  } else {
    record_fill(recipe, take(recipe, 0), out, owner, take);
  }
}

}  // namespace detail::tandem

void seed(detail::tandem::Uint128 value) {
  detail::tandem::shared_generator().restart(Tandem(value).key());
}

}  // namespace ingot
