#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

#include "support/watch.hpp"

namespace casehard {

// Calls body(task) for each task in [0, count) until the watch stops. The threads live for this
// call only, so a later fork is safe. Tasks must not depend on which thread runs them.
template <class Body>
void parallel_for(std::ptrdiff_t count, int threads, Watch& watch, const Body& body) {
  std::atomic<std::ptrdiff_t> next{0};
  const auto work = [&] {
    try {
      for (auto task = next++; task < count && watch.keep_going(); task = next++) body(task);
    } catch (...) {
      watch.stop();
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::ptrdiff_t i = 1; i < std::min<std::ptrdiff_t>(threads, count); ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& helper : helpers) {
    while (helper.wait_for(Watch::kInterval) != std::future_status::ready) watch.keep_going();
    helper.get();
  }
}

}  // namespace casehard
