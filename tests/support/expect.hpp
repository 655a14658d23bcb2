#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include <ingot/ingot.hpp>

namespace ingot::test {

/// Whether `action`, or the wait after it, throws an `E` whose message holds every phrase.
template <class E, class Action>
testing::AssertionResult throws(Action action, std::initializer_list<std::string_view> phrases) {
  try {
    action();
    synchronize();
  } catch (const E& error) {
    for (const std::string_view phrase : phrases) {
      if (std::string_view(error.what()).find(phrase) == std::string_view::npos) {
        return testing::AssertionFailure() << "no '" << phrase << "' in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// `{f(0), ..., f(count - 1)}`, by a plain host loop.
template <class F>
auto tabulate(Index count, F f) {
  std::vector<decltype(f(count))> values;
  values.reserve(static_cast<std::size_t>(count));
  for (Index i = 0; i < count; ++i) values.push_back(f(i));
  return values;
}

}  // namespace ingot::test
