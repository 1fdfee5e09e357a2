#include "VectorAccess.h"

using namespace mlir;

namespace tile {

SmallVector<VectorRegisters> groupIntoVectors(const Spread &spread,
                                              unsigned axis, unsigned width) {
  SmallVector<VectorRegisters> vectors;
  for (unsigned first : spread.live) {
    Coordinates at = spread.layout.coordinates(first);
    if (at[axis] % width != 0)
      continue;
    VectorRegisters &vector = vectors.emplace_back();
    for (unsigned i = 0; i < width; ++i, ++at[axis])
      vector.push_back(spread.layout.registerAt(at));
  }
  return vectors;
}

VectorAccess::VectorAccess(Thread &t, const Access &access, Value predicate,
                           unsigned widest)
    : t(t), access(access) {
  const Spread &spread = t.spreadOf(access.ptr);
  Vectors facts = Vectors::attachedTo(access);
  unsigned width =
      std::min({facts.width, spread.layout.run(facts.axis), widest});
  if (width == 1) {
    for (unsigned reg : spread.live)
      vectors.push_back(
          {{reg}, t.both(isAccessed(t, access, reg), predicate), {}});
    return;
  }
  for (const VectorRegisters &registers :
       groupIntoVectors(spread, facts.axis, width)) {
    Vector &vector = vectors.emplace_back();
    vector.registers = registers;
    int64_t extent = spread.shape[facts.axis],
            end = spread.layout.coordinates(registers[0])[facts.axis] + width;
    bool mayCrossEnd = extent % width != 0 &&
                       end + spread.layout.threadMask(facts.axis) > extent;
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
}

Value VectorAccess::isAtEdge() {
  Value edge;
  for (const Vector &vector : vectors)
    if (vector.isRagged)
      edge = edge ? t.bitOr(edge, vector.isRagged) : vector.isRagged;
  return edge;
}

static bool isNever(Value condition) {
  return condition && Thread::asConstant(condition) == 0;
}

void VectorAccess::write(Writer issue) {
  auto issueIf = [&](Registers registers, Value condition) {
    if (!isNever(condition))
      issue(registers, condition);
  };
  for (const Vector &vector : vectors)
    issueIf(vector.registers, vector.isWhole);
  if (Value edge = isAtEdge())
    t.when(edge, [&] {
      for (const Vector &vector : vectors)
        for (unsigned reg :
             vector.isRagged ? Registers(vector.registers) : Registers())
          issueIf(reg, t.both(vector.isRagged, isAccessed(t, access, reg)));
    });
}

Values VectorAccess::read(Value other, Reader issue) {
  auto issueIf = [&](Registers registers, Value condition,
                     ArrayRef<Value> fallback) {
    return isNever(condition) ? t.pack(fallback)
                              : issue(registers, condition, fallback);
  };
  Type element = t.registerType(getPointeeType(access.ptr.getType()));
  Values words;
  for (const Vector &vector : vectors)
    words.append(
        issueIf(vector.registers, vector.isWhole,
                llvm::map_to_vector(vector.registers, [&](unsigned reg) {
                  return other ? t.get(other, reg) : t.zero(element);
                })));
  size_t each = words.size() / vectors.size();
  auto elementsOf = [&](size_t index) {
    return t.unpack(ArrayRef(words).slice(index * each, each), element,
                    vectors[index].registers.size());
  };
  if (Value edge = isAtEdge())
    words = t.when(edge, words, [&] {
      Values mended = words;
      for (auto [index, vector] : llvm::enumerate(vectors)) {
        if (!vector.isRagged)
          continue;
        Values elements = elementsOf(index);
        for (auto [reg, value] : llvm::zip(vector.registers, elements))
          value = t.unpack(
              issueIf(reg, t.both(vector.isRagged, isAccessed(t, access, reg)),
                      value),
              element, 1)[0];
        llvm::copy(t.pack(elements), mended.begin() + index * each);
      }
      return mended;
    });

  Values registers(t.spreadOf(access.ptr).layout.numRegisters());
  for (auto [index, vector] : llvm::enumerate(vectors))
    for (auto [reg, value] : llvm::zip(vector.registers, elementsOf(index)))
      registers[reg] = value;
  return registers;
}

} // namespace tile
