#include <cstdint>
#include <unistd.h>

/// LLVM's one use of glibc 2.36. With a private copy, a library built on Debian
/// 12 runs on Ubuntu 22.04 too.
extern "C" uint32_t arc4random() noexcept {
  uint32_t bits = 0;
  return getentropy(&bits, sizeof(bits)) == 0 ? bits : getpid();
}
