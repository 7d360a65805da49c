// Worker threads that one thread feeds with tasks.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace partita::dataset::writer {

class Crew {
 public:
  using Task = std::function<void(std::size_t worker)>;

  // `tick` is called on the feeding thread several times a second, and may throw.
  Crew(std::size_t workers, std::function<void()> tick);

  // Calls `feed`, and returns when all the tasks that it submitted have ended. Of several
  // exceptions, that of the earliest task is rethrown; the feeder's own counts as the latest.
  void run(const std::function<void()>& feed);
  // Waits while the workers have enough to do.
  void submit(Task task);
  // For long tasks: ends this one if the run has already failed.
  void check() const;

  [[nodiscard]] std::size_t size() const { return threads_.size(); }
  // The most tasks that are submitted and unfinished at once.
  [[nodiscard]] std::size_t capacity() const { return size() + (size() + 1) / 2; }

 private:
  struct Stopped {};

  void serve(const std::stop_token& stop, std::size_t worker);
  void attempt(std::size_t order, const std::function<void()>& action);
  void wait_for_fewer_than(std::size_t tasks);

  std::function<void()> tick_;
  std::chrono::steady_clock::time_point next_tick_{};
  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::condition_variable has_ended_;
  std::deque<Task> queue_;
  std::size_t started_ = 0;
  std::size_t unfinished_ = 0;
  std::exception_ptr failure_;
  std::size_t failure_order_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace partita::dataset::writer
