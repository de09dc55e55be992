#pragma once

#include <cstddef>

namespace casehard {

// Throws if the user has pressed Ctrl-C. The bindings define it.
void throw_if_interrupted();

// For set-up loops on the calling thread, which have no progress to report and nothing to keep.
inline void allow_interrupt(std::ptrdiff_t iteration) {
  constexpr std::ptrdiff_t kEvery = 1 << 16;
  if (iteration % kEvery == kEvery - 1) throw_if_interrupted();
}

}  // namespace casehard
