#include "check/analysis/python_stack.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace smemkit::analysis {
namespace {

constexpr size_t kMaxPythonFrames = 4;
constexpr auto kPatienceForInterpreter = std::chrono::milliseconds(1000);
constexpr auto kGlance = std::chrono::microseconds(200);

std::atomic<int> calls_keeping_interpreter = 0;

// The documented functions of CPython 3.10 and later that are used here, found in the process.
struct Interpreter {
  template <class Function>
  Function* find(const char* name) {
    void* const function = dlsym(RTLD_DEFAULT, name);
    is_present &= function != nullptr;
    return reinterpret_cast<Function*>(function);
  }

  bool is_present = true;
  int (*is_running)() = find<int()>("Py_IsInitialized");
  void* (*own_thread)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*holds_lock)() = find<int()>("PyGILState_Check");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  void* (*main)() = find<void*()>("PyInterpreterState_Main");
  void* (*first_thread)(void*) = find<void*(void*)>("PyInterpreterState_ThreadHead");
  void* (*next_thread)(void*) = find<void*(void*)>("PyThreadState_Next");
  void* (*frame_of)(void*) = find<void*(void*)>("PyThreadState_GetFrame");
  void* (*caller_of)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*code_of)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*line_of)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute)(void*,
                     const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  void* (*encode)(void*) = find<void*(void*)>("PyUnicode_EncodeFSDefault");
  char* (*bytes_of)(void*) = find<char*(void*)>("PyBytes_AsString");
  void (*drop)(void*) = find<void(void*)>("Py_DecRef");
  int (*stop_collector)() = find<int()>("PyGC_Disable");
  int (*start_collector)() = find<int()>("PyGC_Enable");
  void (*take_error)(void**, void**, void**) = find<void(void**, void**, void**)>("PyErr_Fetch");
  void (*set_error)(void*, void*, void*) = find<void(void*, void*, void*)>("PyErr_Restore");
};

const Interpreter& interpreter() {
  static const Interpreter found;
  return found;
}

// Never destroyed: programs call CUDA from their own destructors.
struct HiddenFolders {
  std::mutex mutex;
  std::vector<std::string> paths;

  static HiddenFolders& instance() {
    static auto* const folders = new HiddenFolders;
    return *folders;
  }
};

bool is_users_python(const std::string& path) {
  if (path.empty() || path[0] == '<' || is_installed_with_python(path)) return false;
  HiddenFolders& hidden = HiddenFolders::instance();
  const std::lock_guard lock(hidden.mutex);
  return std::ranges::none_of(hidden.paths, [&](auto& each) { return path.starts_with(each); });
}

std::string text_of(void* object, const char* name) {
  const Interpreter& python = interpreter();
  void* const value = python.attribute(object, name);
  void* const bytes = value != nullptr ? python.encode(value) : nullptr;
  std::string text = bytes != nullptr ? python.bytes_of(bytes) : "";
  python.drop(bytes);
  python.drop(value);
  return text;
}

// Under the interpreter's lock. The collector stays off, since it could free a device array.
std::vector<PythonFrame> read_frames(void* thread) {
  const Interpreter& python = interpreter();
  const bool was_collecting = python.stop_collector() != 0;
  void *error_type = nullptr, *error = nullptr, *traceback = nullptr;
  python.take_error(&error_type, &error, &traceback);

  std::vector<PythonFrame> frames;
  void* frame = python.frame_of(thread);
  while (frame != nullptr && frames.size() < kMaxPythonFrames) {
    void* const code = python.code_of(frame);
    if (std::string file = text_of(code, "co_filename"); is_users_python(file)) {
      const auto line = static_cast<uint32_t>(std::max(python.line_of(frame), 0));
      frames.push_back({text_of(code, "co_name"), {std::move(file), line}});
    }
    python.drop(code);
    python.drop(std::exchange(frame, python.caller_of(frame)));
  }
  python.drop(frame);

  python.set_error(error_type, error, traceback);
  if (was_collecting) python.start_collector();
  return frames;
}

// Another thread may hold the interpreter's lock while it waits for one that the caller holds. So
// a third asks for that lock, and the caller can give up.
std::vector<PythonFrame> read_frames_in_time(void* thread) {
  struct Request {
    std::mutex mutex;
    std::condition_variable answered;
    std::optional<std::vector<PythonFrame>> frames;
  };
  if (calls_keeping_interpreter != 0) return {};
  const auto request = std::make_shared<Request>();
  std::thread([request, thread] {
    const int state = interpreter().lock();
    if (const std::lock_guard lock(request->mutex); !request->frames)
      request->frames = read_frames(thread);
    interpreter().unlock(state);
    request->answered.notify_one();
  }).detach();
  std::unique_lock lock(request->mutex);
  const auto deadline = std::chrono::steady_clock::now() + kPatienceForInterpreter;
  while (!request->frames && calls_keeping_interpreter == 0 &&
         std::chrono::steady_clock::now() < deadline)
    request->answered.wait_for(lock, kGlance);
  return request->frames ? *request->frames : request->frames.emplace();
}

}  // namespace

std::vector<PythonFrame> python_stack() {
  const Interpreter& python = interpreter();
  if (!python.is_present || python.is_running() == 0) return {};
  void* const thread = python.own_thread();
  if (thread == nullptr) return {};
  const bool is_alone =
      python.first_thread(python.main()) == thread && python.next_thread(thread) == nullptr;
  if (!is_alone && python.holds_lock() == 0) return read_frames_in_time(thread);
  const int state = python.lock();
  std::vector<PythonFrame> frames = read_frames(thread);
  python.unlock(state);
  return frames;
}

std::string running_test() {
  const char* const variable = std::getenv("PYTEST_CURRENT_TEST");
  const std::string_view test = variable != nullptr ? variable : "";  // "name (phase)"
  return std::string(test.substr(0, test.rfind(" (")));
}

PythonCall::PythonCall()
    : keeps_interpreter_(is_python_process() && interpreter().holds_lock() != 0) {
  if (keeps_interpreter_) ++calls_keeping_interpreter;
}

PythonCall::~PythonCall() {
  if (keeps_interpreter_) --calls_keeping_interpreter;
}

void hide_python_folder(std::string folder) {
  HiddenFolders& hidden = HiddenFolders::instance();
  const std::lock_guard lock(hidden.mutex);
  hidden.paths.push_back(std::move(folder) + "/");
}

bool is_installed_with_python(std::string_view path) {
  constexpr std::string_view kMarks[] = {"/site-packages/", "/dist-packages/", "/lib/python3.",
                                         "/lib64/python3."};
  return std::ranges::any_of(
      kMarks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

bool is_python_process() { return interpreter().is_present && interpreter().is_running() != 0; }

bool is_in_python_interpreter(const void* address) {
  Dl_info file, own;
  return dladdr(address, &file) != 0 &&
         dladdr(reinterpret_cast<const void*>(interpreter().is_running), &own) != 0 &&
         file.dli_fbase == own.dli_fbase;
}

}  // namespace smemkit::analysis
