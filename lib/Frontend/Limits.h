// Bounds, far above real use, that keep any input within seconds and a small
// stack. docs/language.md states them.

#ifndef TILE_LIB_FRONTEND_LIMITS_H
#define TILE_LIB_FRONTEND_LIMITS_H

#include <cstddef>
#include <cstdint>

namespace tile::frontend::limits {

constexpr size_t fileBytes = 64 << 20;
/// Of brackets and blocks in the source, and of tuples in tuples.
constexpr unsigned nesting = 200;
/// Of expressions, statements and module-level names, across helper calls.
constexpr unsigned evaluationDepth = 600;
constexpr unsigned callDepth = 64;
/// Iterations of one loop at compile time.
constexpr int64_t unrolling = 1 << 16;
/// Expressions evaluated for one kernel, after inlining and unrolling.
constexpr int64_t steps = 1 << 21;
/// Bytes in a string, and members of a tuple, counting nested ones.
constexpr size_t constantSize = 1 << 16;

} // namespace tile::frontend::limits

#endif // TILE_LIB_FRONTEND_LIMITS_H
