// The pass runs upstream's greedy driver on upstream's patterns, but with the
// driver's own folding turned off. A pattern here folds in its place, and skips
// the ops that `foldsAsOnGpu` rejects. LoopBounds.h has the rewrites for loops.

#include "LoopBounds.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Dialect/Floats.h"
#include "tile/Transforms/Passes.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_CANONICALIZE
#include "tile/Transforms/Passes.h.inc"

namespace {
/// Takes the place of the driver's own folding, which cannot leave ops out.
struct FoldAsOnGpu : RewritePattern {
  /// Like that folding, it comes before every other pattern.
  static constexpr unsigned kBenefit = 1000;

  explicit FoldAsOnGpu(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), kBenefit, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    SmallVector<Value> results;
    if (!foldsAsOnGpu(op) || failed(rewriter.tryFold(op, results)))
      return failure();
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {}); // The fold changed the op itself.
    else
      rewriter.replaceOp(op, results);
    return success();
  }
};

/// Upstream merges the constants of `(x + a) + b`, even if `a + b` overflows
/// where the source did not. So a sum with a huge constant is marked as one
/// that may have wrapped, which also keeps the next sum from seeing into it.
struct MarkHugeSums : RewritePattern {
  explicit MarkHugeSums(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), FoldAsOnGpu::kBenefit - 1,
                       context) {}

  static bool isHuge(Value value) {
    APInt constant;
    return matchPattern(value, m_ConstantInt(&constant)) &&
           constant.getBitWidth() >= 32 &&
           constant.abs().uge(APInt::getOneBitSet(constant.getBitWidth(),
                                                  constant.getBitWidth() - 2));
  }
  static bool needsMark(Operation *op) {
    return isa_and_present<arith::AddIOp, arith::SubIOp>(op) &&
           llvm::any_of(op->getOperands(), isHuge) &&
           !llvm::all_of(op->getUsers(), llvm::IsaPred<WrappedOp>);
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isa<arith::AddIOp, arith::SubIOp>(op))
      return failure();
    for (Operation *sum : {op->getOperand(0).getDefiningOp(),
                           op->getOperand(1).getDefiningOp(), op})
      if (needsMark(sum)) {
        rewriter.setInsertionPointAfter(sum);
        auto mark =
            WrappedOp::create(rewriter, sum->getLoc(), sum->getResult(0));
        rewriter.replaceAllUsesExcept(sum->getResult(0), mark, mark);
        return success();
      }
    return failure();
  }
};

/// A reduction over one element combines nothing.
LogicalResult dropUnitReduction(ReduceOp op, PatternRewriter &rewriter) {
  if (getShape(op->getOperand(0).getType())[op.getAxis()] != 1 ||
      !isTile(op->getResult(0).getType()))
    return failure();
  SmallVector<Value> results;
  for (auto [source, type] : llvm::zip(op->getOperands(), op->getResultTypes()))
    results.push_back(ReshapeOp::create(rewriter, op.getLoc(), type, source));
  rewriter.replaceOp(op, results);
  return success();
}

struct Canonicalize : impl::CanonicalizeBase<Canonicalize> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    all.add<FoldAsOnGpu, MarkHugeSums>(context);
    all.add(dropUnitReduction);
    all.add(countWideLoop, FoldAsOnGpu::kBenefit);
    for (Dialect *dialect : context->getLoadedDialects())
      dialect->getCanonicalizationPatterns(all);
    // The patterns of truncf make one rounding out of two.
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (name.getTypeID() != TypeID::get<arith::TruncFOp>())
        name.getCanonicalizationPatterns(all, context);
    patterns = std::move(all);
    return success();
  }

  void runOnOperation() override {
    getOperation().walk(skipUnlessRising);
    GreedyRewriteConfig config;
    config.enableFolding(false)
        .setUseTopDownTraversal()
        .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
    // It fails only if it stops short of a fixed point, which does no harm.
    (void)applyPatternsGreedily(getOperation(), patterns, config);
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
} // namespace tile
