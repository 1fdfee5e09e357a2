// Products by warpgroups. A whole product is one statement, since ptxas
// serialises wgmma if anything touches its registers between the fence and the
// commit.

#include "Mma.h"
#include "Ring.h"
#include "Turns.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "tile/Support/Occupancy.h"

using namespace mlir;

namespace tile {

constexpr int64_t kMinColumns = 64, kMaxColumns = 256;
/// Partial sums of 128 columns take 64 registers, which fit beside 128 of sums.
constexpr int64_t kMaxPartialColumns = 128;

constexpr StringLiteral kFence = "wgmma.fence.sync.aligned;\n",
                        kCommit = "wgmma.commit_group.sync.aligned;\n";

namespace {

/// Makes the matrix descriptors of a shared operand.
class Descriptors {
public:
  Descriptors(MmaOp mma, Side side)
      : tile(side == Side::A ? mma.getA() : mma.getB()),
        product(mma.getLayout().getValue()),
        memory(getSharedLayout(cast<SharedType>(tile.getType()))),
        productAxis(side == Side::B),
        across(productAxis ^
               (side == Side::A ? mma.getTransposeA() : mma.getTransposeB())) {}

  bool isTransposed() const { return memory.inner == across; }

  /// The low word for the corner of this warpgroup's part.
  Value start(Thread &t) const {
    auto weights = llvm::map_to_vector(product.warps(), [&](Basis basis) {
      return basis.axis == static_cast<int>(productAxis)
                 ? offsetOf(basis.step(), 0)
                 : 0;
    });
    std::fill_n(weights.begin(), bitsFor(kWarpgroupWarps), 0);
    int64_t leading = isTransposed() ? memory.stride(memory.inner) / 16 : 1;
    return t.add(getDescriptorAddress(t, tile, t.weigh(t.warpId(), weights)),
                 (leading & 0x3FFF) << 16);
  }

  /// PTX that sets `name` for a place in the matrix, given the operand with
  /// `start`.
  std::string set(StringRef name, size_t operand, int64_t position,
                  int64_t k) const {
    unsigned swizzle = 8 - bitsFor(memory.span),
             high = swizzle << 30 | (8 * memory.span / 16);
    return llvm::formatv("add.u32 low, ${0}, {1};\nmov.b64 {2}, {{low, {3}};\n",
                         operand, offsetOf(position, k) / 16, name, high);
  }

private:
  /// The hardware applies the swizzle itself.
  int64_t offsetOf(int64_t position, int64_t k) const {
    Coordinates at{k, k};
    at[across] = position;
    return memory.rowOffset(at) +
           at[memory.inner] % memory.panelColumns() * memory.bytes;
  }

  Value tile;
  Layout product;
  SharedLayout memory;
  unsigned productAxis, across;
};

/// The part of the product that one instruction shape covers.
struct Patch {
  Coordinates corner;
  int64_t columns;
  size_t firstOperand;
};

} // namespace

/// Also lists each operand's register, if it is within the tile.
static SmallVector<Patch>
getPatches(const Spread &spread, unsigned bytes, int64_t maxColumns,
           SmallVector<std::optional<unsigned>> &registers) {
  int64_t all = getWarpgroupColumns(spread.layout, spread.shape);
  SmallVector<Patch> patches;
  for (unsigned reg : spread.live) {
    Coordinates corner = spread.layout.coordinates(reg);
    if (corner[0] % kWarpRows != 0 || corner[1] % maxColumns != 0)
      continue;
    auto columns = static_cast<int64_t>(llvm::alignTo(
        std::min(all - corner[1], maxColumns), bytes == 1 ? 16 : 8));
    patches.push_back({corner, columns, registers.size()});
    for (int64_t i = 0; i < columns / 2; ++i)
      registers.push_back(spread.find(
          {corner[0] + (i & 2) * 4, corner[1] + i / 4 * 8 + (i & 1)}));
  }
  return patches;
}

/// The columns of the widest instruction that ptxas accepts. Its sums must fit
/// in the registers that a thread starts with, even if it is given more later.
static int64_t getMostColumns(Thread &t) {
  constexpr int64_t kOtherRegisters = 32;
  int64_t registers =
      getIntAttr(t.function, NVVM::NVVMDialect::getMaxnregAttrName(),
                 getMostRegisters(getNumThreads(t.kernel)));
  return static_cast<int64_t>(llvm::bit_floor<uint64_t>(
      std::clamp(2 * (registers - kOtherRegisters), kMinColumns, kMaxColumns)));
}

static bool isZero(Value tile) {
  return matchPattern(tile, m_Zero()) || matchPattern(tile, m_AnyZeroFloat());
}

bool isClearedByProduct(Value sums) {
  auto carried = dyn_cast<BlockArgument>(sums);
  if (!carried || !carried.hasOneUse())
    return false;
  auto loop = dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp());
  auto mma = dyn_cast<MmaOp>(*carried.user_begin());
  return loop && loop->hasAttr(attr::kNeverEmpty) && isWgmma(mma) &&
         !mma->hasAttr(attr::kPartialDepth) && mma->getParentOp() == loop &&
         mma.getAcc() == carried &&
         isZero(loop.getTiedLoopInit(carried)->get());
}

/// PTX that sums `patch` in registers of its own, `partialDepth` steps at a
/// time, and adds each such sum to the product's in f32.
static std::string
sumInParts(const Patch &patch, int64_t depth, int64_t partialDepth,
           int64_t step,
           function_ref<std::string(int64_t k, StringRef sums, StringRef adds)>
               multiply) {
  auto names = llvm::map_to_vector(llvm::seq(patch.columns / 2), [](int64_t i) {
    return "part" + std::to_string(i);
  });
  std::string text, sums = "{" + llvm::join(names, ", ") + "}";
  for (int64_t k = 0; k < depth;) {
    text += kFence;
    for (int64_t first = k; k < depth && k - first < partialDepth; k += step)
      text += multiply(k, sums, k == first ? "0" : "1");
    text += kCommit;
    text += "wgmma.wait_group.sync.aligned 0;\n";
    for (auto [index, name] : llvm::enumerate(names))
      text += llvm::formatv("add.rn.f32 ${0}, ${0}, {1};\n",
                            patch.firstOperand + index, name);
  }
  return text;
}

static void lower(Thread &t, MmaOp mma) {
  const Spread &spread = t.spreadOf(mma);
  Type sum = t.registerType(mma.getType());
  Descriptors b(mma, Side::B);
  std::optional<Descriptors> sharedA;
  if (!isTile(mma.getA().getType()))
    sharedA.emplace(mma, Side::A);
  MmaOperand a(t, mma, Side::A);
  SmallVector<std::optional<unsigned>> registers;
  int64_t partialDepth = getIntAttr(mma, attr::kPartialDepth);
  bool isInParts = partialDepth > 0;
  SmallVector<Patch> patches = getPatches(
      spread, a.bytes,
      std::min(getMostColumns(t), isInParts ? kMaxPartialColumns : kMaxColumns),
      registers);

  Ptx statement{"{\n.reg .b32 low;\n.reg .b64 a, b;\n",
                SmallVector<Type>(registers.size(), sum),
                {b.start(t)}};
  if (sharedA)
    statement.inputs.push_back(sharedA->start(t));
  bool startsAtZero = !isInParts && isZero(mma.getAcc());
  std::string firstAdds = startsAtZero ? "0" : "1";
  if (isClearedByProduct(mma.getAcc())) {
    auto loop = cast<scf::ForOp>(mma->getParentOp());
    firstAdds = operandList(registers.size() + statement.inputs.size(), 1);
    statement.inputs.push_back(t.compare(Compare::ne,
                                         t.get(loop.getInductionVar()),
                                         t.get(loop.getLowerBound())));
  }
  // Clearing the sums beyond the tile would race with a product in flight.
  for (std::optional<unsigned> reg :
       startsAtZero ? ArrayRef<std::optional<unsigned>>() : registers)
    statement.initial.push_back(reg ? t.get(mma.getAcc(), *reg)
                                    : LLVM::UndefOp::create(t, sum));

  int64_t step = kMmaDepthBytes / a.bytes;
  std::string flags = sum.isInteger() ? "" : ", 1, 1";
  if (a.bytes == 2 && sharedA)
    flags += sharedA->isTransposed() ? ", 1" : ", 0";
  if (a.bytes == 2)
    flags += b.isTransposed() ? ", 1" : ", 0";
  auto multiply = [&](const Patch &patch, int64_t k, StringRef sums,
                      StringRef adds) {
    std::string text, left = "a";
    if (sharedA) {
      text = sharedA->set("a", registers.size() + 1, patch.corner[0], k);
    } else {
      left = operandList(registers.size() + statement.inputs.size(), 4);
      Values fragment = a.fragment(patch.corner, k);
      statement.inputs.append(fragment);
      t.fragments[mma].append(fragment);
    }
    text += b.set("b", registers.size(), patch.corner[1], k);
    text += llvm::formatv(
        "wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{4} "
        "{5}, {6}, b, {7}{8};\n",
        patch.columns, step, sum.isInteger() ? "s32" : "f32",
        getPtxTypeName(mma.getA().getType()),
        getPtxTypeName(mma.getB().getType()), sums, left, adds, flags);
    return text;
  };
  if (isInParts) {
    statement.text +=
        llvm::formatv(".reg .f32 part<{0}>;\n", kMaxPartialColumns / 2);
    for (const Patch &patch : patches)
      statement.text += sumInParts(patch, mma.getDepth(), partialDepth, step,
                                   std::bind_front(multiply, patch));
  } else {
    statement.text += kFence;
    for (int64_t k = 0; k < mma.getDepth(); k += step)
      for (const Patch &patch : patches)
        statement.text += multiply(
            patch, k, operandList(patch.firstOperand, patch.columns / 2),
            k > 0 ? "1" : firstAdds);
    statement.text += kCommit;
  }
  statement.text += "}";

  Values result(spread.layout.numRegisters());
  for (auto [reg, value] : llvm::zip(registers, t.ptx(statement)))
    if (reg)
      result[*reg] = value;
  t.set(mma, result);
}

bool lowerWgmma(Thread &t, Operation *op) {
  if (auto mma = dyn_cast<MmaOp>(op)) {
    issueInTurn(t, mma, [&] { lower(t, mma); });
    return true;
  }
  auto wait = dyn_cast<MmaWaitOp>(op);
  if (!wait)
    return false;
  // Passing the sums through the wait keeps their users behind it. Naming A
  // there keeps LLVM from giving its registers to another value before then.
  t.unflatten(
      wait.getResult(),
      t.ptx({.text = llvm::formatv("wgmma.wait_group.sync.aligned {0};",
                                   wait.getPending()),
             .inputs = t.fragments.lookup(wait.getAcc().getDefiningOp()),
             .initial = t.flatten(wait.getAcc())}));
  return true;
}

} // namespace tile
