#include "check/diag/deep_stack.hpp"

#include <pthread.h>

#include <future>
#include <system_error>

namespace smemkit::diag {

void with_stack_for(size_t characters, const std::function<void()>& work) {
  constexpr size_t kFitsAnyStack = 512, kBaseBytes = size_t{8} << 20, kBytesPerCharacter = 2048;
  if (characters <= kFitsAnyStack) return work();
  using Task = std::packaged_task<void()>;
  Task task(work);
  std::future<void> result = task.get_future();
  const auto run = [](void* given) -> void* {
    (*static_cast<Task*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kBaseBytes + characters * kBytesPerCharacter);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  pthread_join(thread, nullptr);
  result.get();
}

}  // namespace smemkit::diag
