// Weak definitions of a library's functions; the other files replace those that they supply.
#pragma once

extern "C" void smemkit_check_refuse(const char* what);

namespace smemkit::cublas {

[[gnu::noinline]] inline int refuse_call(const char* what) {
  constexpr int kNotSupported = 15;
  smemkit_check_refuse(what);
  return kNotSupported;
}

}  // namespace smemkit::cublas

#define SMEMKIT_UNSUPPORTED(name)                                      \
  extern "C" __attribute__((weak, visibility("default"))) int name() { \
    return smemkit::cublas::refuse_call("call to `" #name "`");        \
  }
