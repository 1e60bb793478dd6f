// open_library LIBRARY [FUNCTION]: opens a library, which may lie in this program's RPATH, and
// returns what the function does.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  void* const library = dlopen(argv[1], RTLD_NOW);
  if (library == nullptr) {
    std::puts(dlerror());
    return 1;
  }
  return argc > 2 ? reinterpret_cast<int (*)()>(dlsym(library, argv[2]))() : 0;
}
