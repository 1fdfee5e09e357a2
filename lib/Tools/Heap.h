// Fits the C library's allocator to a process that does one job and ends.

#ifndef TILE_TOOLS_HEAP_H
#define TILE_TOOLS_HEAP_H

namespace tile {

/// Saves the system calls that make the heap grow.
void growHeapInLargeSteps();

/// Gives all threads one heap, whose first step is of huge pages where the
/// system has them. That saves most page faults and TLB misses, but threads
/// that allocate at once will wait for each other.
void useOneHugeHeap();

} // namespace tile

#endif // TILE_TOOLS_HEAP_H
