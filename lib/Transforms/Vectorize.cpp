#include "mlir/IR/AsmState.h"
#include "tile/Analysis/Access.h"
#include "tile/Transforms/Passes.h"

using namespace mlir;

namespace tile {
#define GEN_PASS_DEF_PRINTINDEXANALYSIS
#define GEN_PASS_DEF_VECTORIZE
#include "tile/Transforms/Passes.h.inc"

static void forEachTileAccess(func::FuncOp kernel,
                              function_ref<void(const Access &)> visit) {
  kernel.walk([&](Operation *op) {
    if (std::optional<Access> access = Access::of(op);
        access && isTile(access->ptr.getType()))
      visit(*access);
  });
}

/// cp.async can transpose, but only elements of a word or more, one at a time.
static bool isTransposingCopy(const Access &access, Vectors vectors) {
  auto copy = dyn_cast<RingCopyOp>(access.op);
  return copy && access.elementBytes() >= 4 &&
         getBufferType(copy.getRingOp(), copy.getBuffer()).getInner() !=
             vectors.axis;
}

static void explain(const Access &access, Vectors vectors,
                    IndexAnalysis &analysis) {
  unsigned bytes = vectors.width * access.elementBytes();
  InFlightDiagnostic remark = emitRemark(access.op->getLoc());
  remark << (isa<StoreOp>(access.op)      ? "store: "
             : isa<RingCopyOp>(access.op) ? "load: run ahead, "
                                          : "load: ")
         << "up to " << bytes << " bytes at a time";
  if (bytes == kVectorBytes ||
      vectors.width >= getShape(access.ptr.getType())[vectors.axis])
    return;
  Run run = analysis.run(*analysis.form(access.ptr, Overflow::Undefined),
                         vectors.axis, 2 * vectors.width);
  if (isTransposingCopy(access, vectors))
    remark << ", since it is transposed on the way";
  else
    remark << ", since more are not known to be "
           << (run.stride == access.elementBytes() ? "aligned" : "contiguous");
}

namespace {
struct Vectorize : impl::VectorizeBase<Vectorize> {
  using Base::Base;

  void runOnOperation() override {
    IndexAnalysis analysis;
    forEachTileAccess(getOperation(), [&](const Access &access) {
      Vectors vectors = Vectors::find(access, analysis);
      if (isa<AtomicOp>(access.op) || isTransposingCopy(access, vectors))
        vectors.width = vectors.maskRun = 1;
      if (remarks && !isa<AtomicOp>(access.op))
        explain(access, vectors, analysis);
      vectors.attachTo(access.op);
    });
  }
};

struct PrintIndexAnalysis : impl::PrintIndexAnalysisBase<PrintIndexAnalysis> {
  void runOnOperation() override {
    IndexAnalysis analysis;
    AsmState names(getOperation());
    forEachTileAccess(getOperation(), [&](const Access &access) {
      std::string text;
      llvm::raw_string_ostream os(text);
      analysis.print(*analysis.form(access.ptr, Overflow::Undefined), os,
                     names);
      if (access.mask) {
        os << " if ";
        analysis.print(*analysis.form(access.mask, Overflow::Wraps), os, names);
      }
      emitRemark(access.op->getLoc(), text);
    });
  }
};
} // namespace
} // namespace tile
