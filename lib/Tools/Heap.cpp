#include "Heap.h"

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tile {

constexpr size_t kHugePage = 2 << 20;

void growHeapInLargeSteps() {
#ifdef __GLIBC__
  mallopt(M_TOP_PAD, 16 * kHugePage);
#endif
}

void useOneHugeHeap() {
#ifdef __GLIBC__
  growHeapInLargeSteps();
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 16 * kHugePage);
  // A block makes the heap take its step. Only untouched pages can be huge, so
  // the block is then stretched to the first of them, and is never used.
  [[maybe_unused]] static void *volatile filler = nullptr;
  auto *start = static_cast<char *>(std::malloc(kHugePage));
  filler = start;
  char *end = static_cast<char *>(sbrk(0));
  if (!start || start >= end)
    return; // Another allocator is in use.
  size_t size = 2 * kHugePage - reinterpret_cast<uintptr_t>(start) % kHugePage;
  madvise(start + size, end - start - size, MADV_HUGEPAGE);
  filler = std::realloc(start, size);
#endif
}

} // namespace tile
