// Built for the baseline alone, so that it can be asked before a faster module is loaded.
#include <pybind11/pybind11.h>

#if defined(_M_X64)
#include <intrin.h>
#elif defined(__x86_64__)
#include <cpuid.h>
#endif

namespace {

#if defined(_M_X64) || defined(__x86_64__)
struct Registers {
  unsigned a, b, c, d;
};

Registers cpuid(unsigned leaf) {
  Registers r{};
#if defined(_M_X64)
  __cpuidex(reinterpret_cast<int*>(&r), static_cast<int>(leaf), 0);
#else
  __cpuid_count(leaf, 0, r.a, r.b, r.c, r.d);
#endif
  return r;
}

// The registers that the operating system saves.
unsigned saved_state() {
#if defined(_M_X64)
  return static_cast<unsigned>(_xgetbv(0));
#else
  unsigned low = 0, high = 0;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

// 0 for the baseline, 1 for x86-64-v3, 2 for x86-64-v4.
int level() {
  constexpr unsigned kFmaMovbeOsxsaveAvxF16c = 1u << 12 | 1u << 22 | 1u << 27 | 1u << 28 | 1u << 29;
  constexpr unsigned kBmiAvx2Bmi2 = 1u << 3 | 1u << 5 | 1u << 8;
  constexpr unsigned kAvx512FDqCdBwVl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
  constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  if (cpuid(0).a < 7 || !has(cpuid(1).c, kFmaMovbeOsxsaveAvxF16c)) return 0;
  const unsigned features = cpuid(7).b, state = saved_state();
  if (!has(features, kBmiAvx2Bmi2) || !has(state, kYmmState)) return 0;
  return has(features, kAvx512FDqCdBwVl) && has(state, kZmmState) ? 2 : 1;
}
#else
int level() { return 0; }
#endif

}  // namespace

PYBIND11_MODULE(_cpu, module) { module.def("level", &level); }
