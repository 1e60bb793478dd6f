// A recursive lock that serves threads in the order in which they ask. So a call that one thread
// makes while another's kernel runs comes before that thread's next wait, as it would on a GPU.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <utility>

namespace smemkit::device {

class FairLock {
 public:
  void lock() {
    if (!is_mine()) {
      const uint32_t ticket = next_ticket_++;
      for (uint32_t now = serving_; now != ticket; now = serving_) serving_.wait(now);
      owner_ = std::this_thread::get_id();
    }
    ++depth_;
  }

  bool try_lock() {
    if (uint32_t ticket = serving_;
        !is_mine() && !next_ticket_.compare_exchange_strong(ticket, ticket + 1))
      return false;
    owner_ = std::this_thread::get_id();
    ++depth_;
    return true;
  }

  void unlock() {
    if (--depth_ != 0) return;
    owner_ = std::thread::id();
    ++serving_;
    serving_.notify_all();
  }

  bool is_mine() const { return owner_ == std::this_thread::get_id(); }

  // Lets the owner give up the lock for a while, however often it has taken it.
  class AllLevels {
   public:
    explicit AllLevels(FairLock& lock) : lock_(lock) {}

    void unlock() {
      depth_ = std::exchange(lock_.depth_, 1);
      lock_.unlock();
    }
    void lock() {
      lock_.lock();
      lock_.depth_ = depth_;
    }

   private:
    FairLock& lock_;
    uint32_t depth_ = 0;
  };

 private:
  std::atomic<uint32_t> next_ticket_ = 0;
  std::atomic<uint32_t> serving_ = 0;
  std::atomic<std::thread::id> owner_;
  uint32_t depth_ = 0;
};

}  // namespace smemkit::device
