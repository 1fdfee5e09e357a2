// Bounds, far above real use, that keep any input within seconds and a small
// stack. docs/language.md states them.

#ifndef TILE_LIB_FRONTEND_LIMITS_H
#define TILE_LIB_FRONTEND_LIMITS_H

#include <cstddef>
#include <cstdint>

namespace tile::frontend::limits {

constexpr size_t fileBytes = 64 << 20;
/// Words, numbers and signs in a file. Each takes about 100 bytes once parsed.
constexpr size_t tokens = 1 << 22;
/// Bytes of a line that a message quotes.
constexpr size_t quotedBytes = 2000;
/// Of brackets and blocks in the source, and of tuples in tuples.
constexpr unsigned nesting = 200;
/// Of expressions, statements and module-level names, across helper calls.
constexpr unsigned evaluationDepth = 600;
constexpr unsigned callDepth = 64;
/// Iterations of one loop at compile time.
constexpr int64_t unrolling = 1 << 16;
/// Expressions evaluated for one kernel, after inlining and unrolling.
constexpr int64_t steps = 1 << 21;
/// For one decorator, annotation or default, and for all those of a file.
constexpr int64_t declarationSteps = 1 << 19, listingSteps = 1 << 23;
/// Bytes in a string, and members of a tuple, counting nested ones.
constexpr size_t constantSize = 1 << 16;

} // namespace tile::frontend::limits

#endif // TILE_LIB_FRONTEND_LIMITS_H
