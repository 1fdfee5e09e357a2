// Loads and stores.

#include "SharedTile.h"
#include "VectorAccess.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace tile {

std::string getVectorSuffix(unsigned count, unsigned bytes) {
  unsigned word = std::max(bytes, std::min(count * bytes, 4U)),
           words = count * bytes / word;
  return (words > 1 ? ".v" + std::to_string(words) : "") + ".b" +
         std::to_string(8 * word);
}

SmallVector<Type> getWordTypes(Emitter &e, unsigned count, unsigned bytes) {
  unsigned word = std::max({bytes, std::min(count * bytes, 4U), 2U});
  return SmallVector<Type>(std::max(count * bytes / word, 1U),
                           e.getIntegerType(8 * word));
}

Value isAccessed(Thread &t, const Access &access, unsigned reg) {
  return t.both(t.isWithin(t.spreadOf(access.ptr), reg),
                access.mask ? t.get(access.mask, reg) : Value());
}

Values loadRegisters(Thread &t, const Access &access, Value other,
                     const Twine &opcode, Value predicate) {
  unsigned bytes = access.elementBytes();
  auto load = [&](VectorAccess::Registers registers, Value condition,
                  ArrayRef<Value> fallback) {
    SmallVector<Type> words = getWordTypes(t, registers.size(), bytes);
    bool isCertain = !condition || Thread::asConstant(condition) == -1;
    Address address = getAddress(t, access.ptr, registers[0]);
    return t.ptx({llvm::formatv("{0}{1} {2}, {3};", opcode,
                                getVectorSuffix(registers.size(), bytes),
                                operandList(0, words.size()),
                                address.text(words.size())),
                  words,
                  {address.base},
                  isCertain ? Values() : t.pack(fallback),
                  condition});
  };
  return VectorAccess(t, access, predicate).read(other, load);
}

/// PTX takes a cache operator or an eviction priority, but not both.
static std::string getHint(Cache cache, Evict evict) {
  if (cache != Cache::Normal)
    return ("." + stringifyCache(cache)).str();
  return evict == Evict::Normal ? ""
                                : (".L1::evict_" + stringifyEvict(evict)).str();
}

/// The ops that end the arithmetic after a batch of loads. Null is the end of
/// the block.
static bool isLandmark(Operation *op) {
  return !op || op->getNumRegions() || (Access::of(op) && !isa<StoreOp>(op)) ||
         (isa<ExternOp>(op) && isTile(op->getResult(0).getType()));
}

namespace {
/// What one thread loads in a run of loads.
struct Batch {
  Batch(Thread &t, Operation *last);

  int64_t bytes = 0, registers = 0, wideTiles = 0;
};
} // namespace

Batch::Batch(Thread &t, Operation *last) {
  for (Operation *op = last; isa_and_present<LoadOp>(op) || !isLandmark(op);
       op = op->getPrevNode())
    if (auto load = dyn_cast<LoadOp>(op)) {
      int64_t count = std::ssize(t.spreadOf(load).live),
              own = count * getElementBytes(load.getType()),
              width = Vectors::attachedTo(*Access::of(load)).width;
      bytes += own;
      registers += std::max(own / 4, count / width);
      wideTiles += own > kVectorBytes;
    }
}

/// Whether `load` ends a batch that long arithmetic follows: a library function
/// on a tile, a reduction, or the rest of a loop with very large tiles. A
/// program with no loop hides its waits for a reduction behind other blocks,
/// which need the registers, unless it is so large that it runs alone.
static bool precedesLongArithmetic(Thread &t, Operation *load) {
  constexpr int64_t kLargestBlock = 1024, kHalfOfThread = 128,
                    kHalfOfBlock = 32768;
  Operation *next = load->getNextNode();
  while (!isLandmark(next))
    next = next->getNextNode();
  if (next && !isa<ExternOp, ReduceOp>(next))
    return false;
  Batch batch(t, load);
  if (isa_and_present<ExternOp>(next))
    return batch.wideTiles > 0;
  int64_t threads = int64_t{t.warps} * kWarpSize;
  bool isInLoop = isa<scf::ForOp>(load->getParentOp()),
       isLarge = batch.bytes > getMostBytesInFlight(threads),
       fits =
           batch.registers <= std::min(kHalfOfThread, kHalfOfBlock / threads);
  return batch.wideTiles > 1 &&
         (next ? !isLarge && (isInLoop || threads == kLargestBlock)
               : isLarge && fits && isInLoop);
}

/// To save registers, ptxas spreads loads over the arithmetic that follows, and
/// each then stalls in turn, which costs GeGLU's backward pass 14%. It moves
/// none across a branch, even one that is never taken.
static void keepLoadsAbove(Thread &t) {
  t.ptx({"{\n.reg .pred runs;\n.reg .b32 blocks;\nmov.u32 blocks, %nctaid.x;\n"
         "setp.ne.u32 runs, blocks, 0;\n@runs bra below;\ntrap;\nbelow:\n}"});
}

/// ptxas keeps a carried scalar in a uniform register, and so would wait at
/// once for one that is loaded an iteration ahead. It cannot if the lanes may
/// differ, as they may under this predicate, which is true. An integer is left
/// uniform, since addresses and branches need that more.
static Value hideUniformity(Thread &t, LoadOp load) {
  auto branch = dyn_cast<scf::IfOp>(load->getParentOp());
  if (!isa<FloatType>(load.getType()) || !branch ||
      !isa<scf::ForOp>(branch->getParentOp()) ||
      !llvm::all_of(load->getUsers(), llvm::IsaPred<scf::YieldOp>) ||
      llvm::none_of(branch->getBlock()->getOps<MmaOp>(), isWgmma))
    return {};
  return t.compare(Compare::ne, NVVM::LaneMaskEqOp::create(t, t.i32()), 0);
}

static void lower(Thread &t, LoadOp load, const Access &access) {
  if (!load.getIsVolatile()) {
    t.set(load,
          loadRegisters(t, access, load.getOther(),
                        "ld.global" + getHint(load.getCache(), load.getEvict()),
                        hideUniformity(t, load)));
    if (precedesLongArithmetic(t, load))
      keepLoadsAbove(t);
    return;
  }
  // Threads that hold copies must agree, though memory may change between them.
  Values own = loadRegisters(t, access, load.getOther(), "ld.volatile.global",
                             t.isOwner(t.spreadOf(load).layout));
  t.set(load, exchange(t, load, {own})[0]);
}

static void lower(Thread &t, StoreOp store, const Access &access) {
  std::string opcode =
      "st.global" + getHint(store.getCache(), store.getEvict());
  auto write = [&](VectorAccess::Registers registers, Value condition) {
    Values inputs = t.pack(llvm::map_to_vector(
        registers, [&](unsigned reg) { return t.get(store.getValue(), reg); }));
    Address address = getAddress(t, access.ptr, registers[0]);
    std::string text = llvm::formatv(
        "{0}{1} {2}, {3};", opcode,
        getVectorSuffix(registers.size(), access.elementBytes()),
        address.text(inputs.size()), operandList(0, inputs.size()));
    inputs.push_back(address.base);
    t.ptx({.text = text, .inputs = inputs, .predicate = condition});
  };
  // With these the simulator finds a thread that writes one element twice.
  bool isBracketed = t.spreadOf(access.ptr).live.size() > 1 &&
                     t.kernel->hasAttr(attr::kChecked);
  if (isBracketed)
    t.ptx({"// simulator: tile_store.begin;"});
  VectorAccess(t, access, t.isOwner(t.spreadOf(access.ptr).layout))
      .write(write);
  if (isBracketed)
    t.ptx({"// simulator: tile_store.end;"});
}

bool lowerGlobalAccess(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<LoadOp, StoreOp>([&](auto access) {
        return lower(t, access, {op, access.getPtr(), access.getMask()}), true;
      })
      .Default(false);
}

} // namespace tile
