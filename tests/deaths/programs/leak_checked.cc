// leak_checked [leak]: at exit LeakSanitizer attaches to its own process with ptrace.
#include <cstdlib>

int main(int argc, char** /*argv*/) {
  for (int i = 0; i < 100; ++i) {
    void* volatile block = std::malloc(64);
    if (argc == 1) std::free(block);
  }
  return 0;
}
