// die FUNCTION [ARGUMENT]: calls one function of libdeaths.so.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: die FUNCTION [ARGUMENT]\n", stderr);
    return 2;
  }
  void* library = dlopen(DEATHS_LIBRARY, RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, argv[1]);
  if (function == nullptr) {
    std::fprintf(stderr, "die: %s\n", dlerror());
    return 2;
  }
  reinterpret_cast<void (*)(const char*)>(function)(argv[2]);
  return 0;
}
