// Counts the interpreter's work against the limits.

#ifndef TILE_LIB_FRONTEND_BUDGET_H
#define TILE_LIB_FRONTEND_BUDGET_H

#include "Errors.h"
#include "Limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tile::frontend {

class Budget {
public:
  /// Gives one kernel its full allowance. Before that, kernels are being
  /// listed.
  void startKernel() {
    steps = 0;
    stepLimit = limits::steps;
  }
  /// While kernels are listed, one costly expression must not starve the rest.
  /// This bounds it for as long as the result lives.
  [[nodiscard]] auto limitDeclaration() {
    int64_t share =
        std::min(steps + limits::declarationSteps, limits::listingSteps);
    return llvm::SaveAndRestore(stepLimit,
                                std::optional(stepLimit.value_or(share)));
  }
  void spend(size_t count) { steps += static_cast<int64_t>(count); }
  int64_t spent() const { return steps; }

  Error check() const {
    if (depth > limits::evaluationDepth)
      return fail("this is nested too deeply: the limit is {} levels of "
                  "expressions, statements and calls",
                  limits::evaluationDepth);
    if (stepLimit && steps > *stepLimit)
      return fail("this kernel is too large: with its helpers inlined and its "
                  "loops unrolled, it takes over {} steps; unroll less",
                  limits::steps);
    return Error::success();
  }

  /// The calls of the user's helpers that have not yet returned.
  unsigned calls = 0;

private:
  friend class Effort;

  int64_t steps = 0;
  std::optional<int64_t> stepLimit;
  unsigned depth = 0;
};

/// Counts one step, and one level of depth while it lives.
class Effort {
public:
  explicit Effort(Budget &budget) : budget(budget) {
    ++budget.steps;
    ++budget.depth;
  }
  ~Effort() { --budget.depth; }
  Error check() const { return budget.check(); }

private:
  Budget &budget;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_BUDGET_H
