// Decodes a source's pieces on several threads.
#include <condition_variable>
#include <exception>
#include <limits>
#include <mutex>
#include <thread>

#include "dataset/input/source.hpp"

namespace partita::dataset::input {
namespace {

class ChunkRun {
 public:
  ChunkRun(Source& source, const ChunkTask& work, const ChunkTask& in_order)
      : source_{source}, work_{work}, in_order_{in_order} {}

  void run(std::size_t worker) noexcept {
    for (std::uint64_t turn = 0;;) {
      try {
        const auto piece = take(turn);
        if (!piece) return;
        Chunk chunk = piece->decode();
        if (work_) work_(worker, chunk);
        if (!in_order_) continue;
        if (!wait_for(turn)) return;
        in_order_(worker, chunk);
        pass_turn();
      } catch (...) {
        return fail(turn);
      }
    }
  }

  // Called with an exception in flight. Earlier pieces still finish, and may fail in their turn.
  void fail(std::uint64_t turn) {
    const std::scoped_lock lock{state_};
    if (turn < failed_turn_) {
      failed_turn_ = turn;
      failure_ = std::current_exception();
    }
    source_.cancel();
    changed_.notify_all();
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::unique_ptr<Piece> take(std::uint64_t& turn) {
    const std::scoped_lock reading{reading_};
    if (const std::scoped_lock lock{state_}; failure_ || is_exhausted_) return nullptr;
    turn = turns_given_++;
    is_exhausted_ = true;  // and it stays so if next() throws
    auto piece = source_.next();
    is_exhausted_ = !piece;
    return piece;
  }

  bool wait_for(std::uint64_t turn) {
    std::unique_lock lock{state_};
    changed_.wait(lock, [&] { return current_turn_ == turn || failed_turn_ < turn; });
    return failed_turn_ > turn;
  }

  void pass_turn() {
    const std::scoped_lock lock{state_};
    ++current_turn_;
    changed_.notify_all();
  }

  Source& source_;
  const ChunkTask& work_;
  const ChunkTask& in_order_;

  std::mutex reading_;
  std::uint64_t turns_given_ = 0;
  bool is_exhausted_ = false;

  std::mutex state_;
  std::condition_variable changed_;
  std::uint64_t current_turn_ = 0;
  std::uint64_t failed_turn_ = std::numeric_limits<std::uint64_t>::max();
  std::exception_ptr failure_;
};

}  // namespace

void for_each_chunk(Source& source, std::size_t threads, const ChunkTask& work,
                    const ChunkTask& in_order) {
  ChunkRun run{source, work, in_order};
  {
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < threads)
        others.emplace_back(&ChunkRun::run, &run, others.size() + 1);
    } catch (...) {
      run.fail(0);
    }
    run.run(0);
  }
  run.rethrow();
}

}  // namespace partita::dataset::input
