// Loads and stores: vectors where the mask is all true, and elements at the
// edge.

#include "Lowerings.h"
#include "SharedTile.h"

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

namespace {

/// Registers that one instruction can move.
struct Vector {
  SmallVector<unsigned, 8> registers;
  /// Whether all of them are accessed; null if always.
  Value isWhole;
  /// Whether only some are; null if never.
  Value isRagged;
};

} // namespace

static SmallVector<Vector> getVectors(Thread &t, const Access &access,
                                      Value predicate) {
  const Spread &spread = t.spreadOf(access.ptr);
  Vectors facts = Vectors::attachedTo(access);
  unsigned width = std::min(facts.width, spread.layout.run(facts.axis));
  SmallVector<Vector> vectors;
  for (unsigned first : spread.live) {
    if (width == 1) {
      vectors.push_back(
          {{first}, t.both(isAccessed(t, access, first), predicate), {}});
      continue;
    }
    Coordinates at = spread.layout.coordinates(first);
    if (at[facts.axis] % width != 0)
      continue;
    Vector &vector = vectors.emplace_back();
    for (unsigned i = 0; i < width; ++i, ++at[facts.axis])
      vector.registers.push_back(spread.layout.registerAt(at));
    int64_t extent = spread.shape[facts.axis];
    bool mayCrossEnd =
        extent % width != 0 &&
        at[facts.axis] + spread.layout.threadMask(facts.axis) > extent;
    auto accessed = [&](unsigned i) {
      Value condition =
          t.both(isAccessed(t, access, vector.registers[i]), predicate);
      return condition ? condition : t.boolean(true);
    };
    Value any = vector.isWhole = accessed(0);
    if (!mayCrossEnd && facts.maskRun >= width)
      continue;
    for (unsigned i = facts.isPrefix ? width - 1 : 1; i < width; ++i) {
      vector.isWhole =
          facts.isPrefix ? accessed(i) : t.bitAnd(vector.isWhole, accessed(i));
      any = facts.isPrefix ? any : t.bitOr(any, accessed(i));
    }
    vector.isRagged = t.bitXor(any, vector.isWhole);
  }
  return vectors;
}

/// Whether any vector is ragged in this thread; null if never.
static Value isAtEdge(Thread &t, ArrayRef<Vector> vectors) {
  Value edge;
  for (const Vector &vector : vectors)
    if (vector.isRagged)
      edge = edge ? t.bitOr(edge, vector.isRagged) : vector.isRagged;
  return edge;
}

Values loadRegisters(Thread &t, const Access &access, Value other,
                     const Twine &opcode, Value predicate) {
  Type element = t.registerType(getPointeeType(access.ptr.getType()));
  unsigned bytes = access.elementBytes();
  auto load = [&](unsigned reg, ArrayRef<Value> fallback, Value condition) {
    SmallVector<Type> words = getWordTypes(t, fallback.size(), bytes);
    bool isCertain = !condition || Thread::asConstant(condition) == -1;
    Address address =
        Thread::asConstant(condition ? condition : t.boolean(true)) == 0
            ? Address()
            : getAddress(t, access.ptr, reg);
    return t.ptx({llvm::formatv("{0}{1} {2}, {3};", opcode,
                                getVectorSuffix(fallback.size(), bytes),
                                operandList(0, words.size()),
                                address.text(words.size())),
                  words,
                  {address.base},
                  isCertain ? Values() : t.pack(fallback),
                  condition});
  };

  SmallVector<Vector> vectors = getVectors(t, access, predicate);
  size_t width = vectors[0].registers.size(),
         each = getWordTypes(t, width, bytes).size();
  Values words;
  for (const Vector &vector : vectors)
    words.append(load(vector.registers[0],
                      llvm::map_to_vector(vector.registers,
                                          [&](unsigned reg) {
                                            return other ? t.get(other, reg)
                                                         : t.zero(element);
                                          }),
                      vector.isWhole));
  if (Value edge = isAtEdge(t, vectors))
    words = t.when(edge, words, [&] {
      Values mended = words;
      for (auto [index, vector] : llvm::enumerate(vectors)) {
        if (!vector.isRagged)
          continue;
        Values elements =
            t.unpack(ArrayRef(words).slice(index * each, each), element, width);
        for (auto [reg, value] : llvm::zip(vector.registers, elements))
          value = t.unpack(
              load(reg, value,
                   t.both(vector.isRagged, isAccessed(t, access, reg))),
              element, 1)[0];
        llvm::copy(t.pack(elements), mended.begin() + index * each);
      }
      return mended;
    });

  Values registers(t.spreadOf(access.ptr).layout.numRegisters());
  for (auto [index, vector] : llvm::enumerate(vectors))
    for (auto [reg, value] :
         llvm::zip(vector.registers,
                   t.unpack(ArrayRef(words).slice(index * each, each), element,
                            width)))
      registers[reg] = value;
  return registers;
}

/// PTX takes a cache operator or an eviction priority, but not both.
static std::string getHint(Cache cache, Evict evict) {
  if (cache != Cache::Normal)
    return ("." + stringifyCache(cache)).str();
  return evict == Evict::Normal ? ""
                                : (".L1::evict_" + stringifyEvict(evict)).str();
}

/// Whether `load` is the last before a library function, which is long, runs on
/// a tile.
static bool precedesLongArithmetic(Operation *load) {
  for (Operation *op = load->getNextNode();
       op && !op->getNumRegions() && !Access::of(op); op = op->getNextNode())
    if (isa<ExternOp>(op) && isTile(op->getResult(0).getType()))
      return true;
  return false;
}

/// To save registers, ptxas spreads loads over the arithmetic that follows, and
/// each then stalls in turn. It moves none across a branch, even one that is
/// never taken.
static void keepLoadsAbove(Thread &t) {
  t.ptx({"{\n.reg .pred runs;\n.reg .b32 blocks;\nmov.u32 blocks, %nctaid.x;\n"
         "setp.ne.u32 runs, blocks, 0;\n@runs bra below;\ntrap;\nbelow:\n}"});
}

static void lower(Thread &t, LoadOp load, const Access &access) {
  if (!load.getIsVolatile()) {
    t.set(load, loadRegisters(t, access, load.getOther(),
                              "ld.global" +
                                  getHint(load.getCache(), load.getEvict())));
    if (t.spreadOf(load).live.size() * access.elementBytes() > kVectorBytes &&
        precedesLongArithmetic(load))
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
  auto write = [&](ArrayRef<unsigned> registers, Value condition) {
    if (condition && Thread::asConstant(condition) == 0)
      return;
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
  SmallVector<Vector> vectors =
      getVectors(t, access, t.isOwner(t.spreadOf(access.ptr).layout));
  for (const Vector &vector : vectors)
    write(vector.registers, vector.isWhole);
  if (Value edge = isAtEdge(t, vectors))
    t.when(edge, [&] {
      for (const Vector &vector : vectors)
        for (unsigned reg : vector.isRagged ? ArrayRef(vector.registers)
                                            : ArrayRef<unsigned>())
          write(reg, t.both(vector.isRagged, isAccessed(t, access, reg)));
    });
}

bool lowerGlobalAccess(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<LoadOp, StoreOp>([&](auto access) {
        return lower(t, access, {op, access.getPtr(), access.getMask()}), true;
      })
      .Default(false);
}

} // namespace tile
