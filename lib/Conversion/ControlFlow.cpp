// Loops and branches. Outside a function of elements, all threads of a role
// take the same way through them.

#include "Mma.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tile {

/// Goes on in `block`, whose arguments are the registers of `values`.
static void enter(Thread &t, Block *block, ValueRange values,
                  size_t skipped = 0) {
  t.setInsertionPointToEnd(block);
  t.unflatten(values, block->getArguments().drop_front(skipped));
}

static Values getFirstState(Thread &t, scf::ForOp loop) {
  Values state;
  for (auto [carried, init] :
       llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs()))
    state.append(isClearedByProduct(carried) ? t.flatJunk(carried)
                                             : t.flatten(init));
  return state;
}

/// Whether `loop` can test its next variable, which is the form that ptxas
/// unrolls. One that starts at or above zero cannot wrap as unsigned.
static bool testsNextVariable(Thread &t, scf::ForOp loop) {
  return !loop->getParentOfType<RolesOp>() &&
         !contains(loop, llvm::IsaPred<MmaOp>) &&
         t.indices.rangeOf(loop.getLowerBound()).low >= 0;
}

static bool isOffset(Value value) {
  return llvm::any_of(value.getUsers(), [](Operation *user) {
    return isa<OffsetOp>(user) ||
           (isa<SplatOp>(user) && isOffset(user->getResult(0)));
  });
}

/// Whether the variable is itself an offset, and goes up by 1. It then stops at
/// the upper bound, and so cannot wrap.
static bool stepsThroughArray(scf::ForOp loop) {
  return isOneInteger(loop.getStep()) && isOffset(loop.getInductionVar());
}

/// To unroll a loop with a constant step, ptxas compares the distance left with
/// a multiple of the step, and miscounts if either overflows.
static bool mayMisleadUnrolling(Thread &t, scf::ForOp loop) {
  constexpr int64_t kMostCopies = 64;
  std::optional<APInt> constant = loop.getConstantStep();
  if (!constant)
    return false;
  int64_t most = llvm::maxIntN(constant->getBitWidth()),
          step = constant->getSExtValue();
  auto rangeOf = [&](Value bound) {
    Range range = t.indices.range(*t.indices.form(bound, Overflow::Wraps));
    return range.low < -most || range.high > most ? Range{-most, most} : range;
  };
  int64_t low = rangeOf(loop.getLowerBound()).low;
  return step > most / kMostCopies ||
         (low < 0 &&
          (low < -most / 2 || rangeOf(loop.getUpperBound()).high > most + low));
}

static LLVM::LoopAnnotationAttr forbidUnrolling(Thread &t) {
  auto never = LLVM::LoopUnrollAttr::get(t.getContext(), t.getBoolAttr(true),
                                         {}, {}, {}, {}, {}, {});
  return LLVM::LoopAnnotationAttr::get(t.getContext(), {}, {}, {}, never, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
}

static void lower(Thread &t, scf::ForOp loop) {
  // The function of a map or a reduction is lowered anew for each element.
  llvm::SaveAndRestore scope(t.reciprocals);
  prepareDivisions(t, loop);
  Value lower = t.get(loop.getLowerBound()),
        upper = t.get(loop.getUpperBound()), step = t.get(loop.getStep());
  SmallVector<Type> types = t.flatTypes(loop.getResults());
  Block *exit = t.newBlock(types);
  types.insert(types.begin(), lower.getType());
  Block *body = t.newBlock(types);
  auto branch = [&](Value goesOn, Value variable, const Values &state) {
    Values next = state;
    next.insert(next.begin(), variable);
    return LLVM::CondBrOp::create(t, goesOn, body, next, exit, state);
  };
  // The variable may be so near the largest integer that one more step wraps.
  Value last = t.sub(upper, step);
  if (Thread::asConstant(lower).value_or(-1) < 0)
    last = LLVM::SSubSat::create(t, upper, step);
  Value runs = loop->hasAttr(attr::kNeverEmpty)
                   ? t.integer(1, t.getI1Type())
                   : t.compare(Compare::slt, lower, upper);
  branch(runs, lower, getFirstState(t, loop));

  Value variable = body->getArgument(0);
  t.set(loop.getInductionVar(), {variable});
  enter(t, body, loop.getRegionIterArgs(), 1);
  t.lowerBlock(*loop.getBody());
  bool testsNext = testsNextVariable(t, loop);
  // Told that the variable does not wrap, LLVM steps the address with it.
  Value next = testsNext && stepsThroughArray(loop)
                   ? LLVM::AddOp::create(t, variable, step,
                                         LLVM::IntegerOverflowFlags::nsw)
                   : t.add(variable, step);
  Value goesOn = testsNext ? t.compare(Compare::ult, next, upper)
                           : t.compare(Compare::slt, variable, last);
  LLVM::CondBrOp again =
      branch(goesOn, next, t.flatten(loop.getYieldedValues()));
  if (mayMisleadUnrolling(t, loop))
    again.setLoopAnnotationAttr(forbidUnrolling(t));
  enter(t, exit, loop.getResults());
  for (auto [result, yielded] :
       llvm::zip(loop.getResults(), loop.getYieldedValues()))
    if (auto mma = yielded.getDefiningOp<MmaOp>();
        mma && mma.getUnit() == DotUnit::FMA)
      loosenSums(t, result);
}

/// Whether `branch` only gives start values to a loop's first iteration, and
/// does arithmetic in all others.
static bool onlyStartsLoop(scf::IfOp branch) {
  auto loop = dyn_cast<scf::ForOp>(branch->getParentOp());
  auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!loop || !test || !branch.elseBlock() ||
      test.getPredicate() != arith::CmpIPredicate::eq ||
      test.getLhs() != loop.getInductionVar() ||
      !isEqualConstantIntOrValue(test.getRhs(), loop.getLowerBound()))
    return false;
  auto isFree = [](Operation &op) {
    return isRearrangement(&op) ||
           isa<arith::ConstantOp, SplatOp, scf::YieldOp>(op);
  };
  return llvm::all_of(*branch.thenBlock(), isFree) &&
         llvm::all_of(*branch.elseBlock(), [&](Operation &op) {
           return isFree(op) || (isElementwise(&op) && isPure(&op) &&
                                 !isa<AsmOp, ExternOp>(op));
         });
}

/// Around a branch, ptxas would copy each carried register twice.
static void lowerToSelects(Thread &t, scf::IfOp branch) {
  t.lowerBlock(*branch.thenBlock());
  t.lowerBlock(*branch.elseBlock());
  Value condition = t.get(branch.getCondition());
  Values chosen = t.flatten(branch.thenYield().getOperands());
  for (auto [value, other] :
       llvm::zip(chosen, t.flatten(branch.elseYield().getOperands())))
    value = t.select(condition, value, other);
  t.unflatten(branch.getResults(), chosen);
}

static void lower(Thread &t, scf::IfOp branch) {
  if (onlyStartsLoop(branch))
    return lowerToSelects(t, branch);
  Block *after = t.newBlock(t.flatTypes(branch.getResults()));
  Block *no = branch.elseBlock() ? t.newBlock() : after, *yes = t.newBlock();
  LLVM::CondBrOp::create(t, t.get(branch.getCondition()), yes, no);
  for (auto [side, block] :
       {std::pair(branch.thenBlock(), yes), {branch.elseBlock(), no}}) {
    if (!side)
      continue;
    t.setInsertionPointToEnd(block);
    t.lowerBlock(*side);
    LLVM::BrOp::create(t, t.flatten(side->getTerminator()->getOperands()),
                       after);
  }
  enter(t, after, branch.getResults());
}

static void lower(Thread &t, scf::WhileOp loop) {
  SmallVector<Type> types = t.flatTypes(loop.getResults());
  Block *exit = t.newBlock(types), *body = t.newBlock(types),
        *test = t.newBlock(t.flatTypes(loop.getInits()));
  LLVM::BrOp::create(t, t.flatten(loop.getInits()), test);

  enter(t, test, loop.getBeforeArguments());
  t.lowerBlock(*loop.getBeforeBody());
  Values state = t.flatten(loop.getConditionOp().getArgs());
  LLVM::CondBrOp::create(t, t.get(loop.getConditionOp().getCondition()), body,
                         state, exit, state);

  enter(t, body, loop.getAfterArguments());
  t.lowerBlock(*loop.getAfterBody());
  LLVM::BrOp::create(t, t.flatten(loop.getYieldOp().getResults()), test)
      .setLoopAnnotationAttr(forbidUnrolling(t));
  enter(t, exit, loop.getResults());
}

bool lowerControlFlow(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp>(
          [&](auto flow) { return lower(t, flow), true; })
      .Case([&](BarrierOp) { return t.barrier(), true; })
      .Default(false);
}

} // namespace tile
