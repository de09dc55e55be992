#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <utility>

namespace casehard {

// Lets the caller follow long work and stop it.
class Watch {
 public:
  static constexpr std::chrono::milliseconds kInterval{50};

  // `check` gets the fraction done and returns false to stop. It runs on the constructing thread
  // only, at most once an interval.
  explicit Watch(std::function<bool(double)> check) : check_(std::move(check)) {}

  void report(double fraction) { fraction_.store(fraction, std::memory_order_relaxed); }
  void stop() { stopped_ = true; }

  // Safe from any thread.
  bool keep_going() {
    if (std::this_thread::get_id() == owner_ && !stopped_ && Clock::now() >= next_check_) {
      if (!check_(fraction_.load(std::memory_order_relaxed))) stop();
      next_check_ = Clock::now() + kInterval;
    }
    return !stopped_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::function<bool(double)> check_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point next_check_ = Clock::now() + kInterval;
  std::atomic<double> fraction_{0};
  std::atomic<bool> stopped_{false};
};

}  // namespace casehard
