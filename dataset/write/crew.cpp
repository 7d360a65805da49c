#include "dataset/write/crew.hpp"

#include <cstdint>
#include <utility>

namespace partita::dataset::writer {

Crew::Crew(std::size_t workers, std::function<void()> tick) : tick_{std::move(tick)} {
  for (std::size_t worker = 0; worker < workers; ++worker) {
    threads_.emplace_back([this, worker](const std::stop_token& stop) { serve(stop, worker); });
  }
}

void Crew::run(const std::function<void()>& feed) {
  attempt(SIZE_MAX, [&] {
    feed();
    wait_for_fewer_than(1);
  });
  std::unique_lock lock{mutex_};
  has_ended_.wait(lock, [&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
}

void Crew::submit(Task task) {
  {
    const std::scoped_lock lock{mutex_};
    queue_.push_back(std::move(task));
    ++unfinished_;
  }
  has_task_.notify_one();
  wait_for_fewer_than(capacity());
}

void Crew::check() const {
  if (has_failed_.load(std::memory_order_relaxed)) throw Stopped{};
}

void Crew::serve(const std::stop_token& stop, std::size_t worker) {
  std::unique_lock lock{mutex_};
  while (has_task_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    auto task = std::move(queue_.front());
    queue_.pop_front();
    const auto order = started_++;
    lock.unlock();
    attempt(order, [&] { std::exchange(task, nullptr)(worker); });
    lock.lock();
    --unfinished_;
    has_ended_.notify_one();
  }
}

void Crew::attempt(std::size_t order, const std::function<void()>& action) {
  try {
    action();
  } catch (const Stopped&) {
    // The failure that stopped it is the one to report.
  } catch (...) {
    const std::scoped_lock lock{mutex_};
    if (!failure_ || order < failure_order_) {
      failure_ = std::current_exception();
      failure_order_ = order;
    }
    has_failed_ = true;
  }
}

void Crew::wait_for_fewer_than(std::size_t tasks) {
  constexpr std::chrono::milliseconds kTickInterval{100};
  for (bool has_room = false; !has_room; check()) {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_tick_) {
      next_tick_ = now + kTickInterval;
      if (tick_) tick_();
    }
    std::unique_lock lock{mutex_};
    has_room = has_ended_.wait_until(lock, next_tick_, [&] { return unfinished_ < tasks; });
  }
}

}  // namespace partita::dataset::writer
