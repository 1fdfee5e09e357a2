//===- Decoder.h - Decode one instruction -----------------------*- C++ -*-===//
//
// Each family of instructions has a function that reads a statement's modifiers
// and operands from a `Decoder`, and emits a closure that executes it. Whatever
// the function leaves unread makes the statement an error, so nothing is ever
// ignored by accident.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_DECODER_H
#define TILE_LIB_SIMULATOR_DECODER_H

#include "../Reader/KernelBuilder.h"

#include "llvm/ADT/SmallBitVector.h"

namespace tile::sim {

using u64 = uint64_t;
using Slots = llvm::SmallVector<Slot, 4>;
using Words = std::initializer_list<llvm::StringRef>;

class Decoder {
public:
  Decoder(KernelBuilder &builder, const syntax::Statement &statement);

  llvm::StringRef opcode() const { return statement.name; }
  bool isGuarded() const { return guard.has_value(); }
  void fail(const llvm::Twine &text);
  /// Refuses a combination of modifiers.
  void unsupported();
  void requireArchitecture(unsigned architecture);
  /// Refuses whatever is still unread.
  void finish();

  // Modifiers may be read in any order, except that types come in theirs.
  bool has(llvm::StringRef modifier) const;
  bool take(llvm::StringRef modifier);
  /// The first modifier that `accept` accepts.
  std::optional<llvm::StringRef>
  takeIf(llvm::function_ref<bool(llvm::StringRef)> accept);
  /// The position in `choices` of the first modifier that is among them.
  std::optional<unsigned> takeAny(Words choices);
  unsigned require(Words choices);
  Type type();
  Space space();
  /// 1, or the n of `.vn`.
  unsigned vectorLength();
  /// Cache operators, eviction priorities and prefetch sizes change no result.
  void skipCacheHints();

  // Operands are read from left to right.
  size_t operandsLeft() const { return statement.operands.size() - position; }
  const syntax::Operand &peek() const;
  bool peekIsPredicate();
  const syntax::Operand &next();
  Slot result() { return result(next()); }
  Slot result(const syntax::Operand &operand);
  /// `a`, or `a|b`.
  Slots resultPair();
  Slots results(unsigned count);
  Slot source(Type type) { return source(next(), type); }
  Slot source(const syntax::Operand &operand, Type type);
  Slots sources(unsigned count, Type type) {
    return sources(next(), count, type);
  }
  Slots sources(const syntax::Operand &operand, unsigned count, Type type);
  uint64_t immediate();
  Addressing address(Space space) { return address(next(), space); }
  /// `extraParts` counts what follows the address inside the brackets.
  Addressing address(const syntax::Operand &operand, Space space,
                     unsigned extraParts = 0);
  /// Skips the last operand if `.L2::cache_hint` announces a cache policy.
  void skipCachePolicy();
  Symbol symbol(const syntax::Operand &operand, Symbol::Kind kind);

  // Emitted instructions carry the statement's guard.
  Instruction &emit(Instruction::Kind kind, llvm::ArrayRef<Slot> results,
                    llvm::ArrayRef<Slot> sources,
                    Instruction::Execute execute = nullptr);
  Instruction &emitCompute(Slot result, Type type, llvm::ArrayRef<Slot> sources,
                           Instruction::Compute compute);

  /// Emits `result = function(sources...)` for each lane.
  template <typename Function>
  Instruction &lanewise(Slot result, Type type, llvm::ArrayRef<Slot> sources,
                        Function function);
  /// The same, with the statement's operands, all of `type`.
  template <typename Function>
  Instruction &lanewise(Type type, Function function);
  /// The same, into a new register.
  template <typename Function>
  Slot temporary(Type type, llvm::ArrayRef<Slot> sources, Function function) {
    return lanewise(builder.newRegister(), type, sources, function).results[0];
  }

  KernelBuilder &builder;

private:
  llvm::ArrayRef<syntax::Operand> elements(const syntax::Operand &operand,
                                           unsigned count);

  const syntax::Statement &statement;
  llvm::SmallBitVector taken;
  size_t position = 0;
  std::optional<Slot> guard;
};

/// The number of `Argument`s that `Function` takes.
template <typename Function, typename Argument, typename... Arguments>
constexpr unsigned arityOf() {
  if constexpr (std::is_invocable_v<Function, Arguments...>)
    return sizeof...(Arguments);
  else
    return arityOf<Function, Argument, Argument, Arguments...>();
}

/// Turns a function of one lane's sources into a loop over the warp.
template <typename Function>
Instruction::Compute overLanes(Function function) {
  return [function](const Instruction::Inputs &inputs) {
    return [&]<size_t... index>(std::index_sequence<index...>) {
      Lanes result;
      for (unsigned lane = 0; lane < warpSize; ++lane)
        result[lane] = function((*inputs[index])[lane]...);
      return result;
    }(std::make_index_sequence<arityOf<Function, uint64_t>()>());
  };
}

template <typename Function>
Instruction &Decoder::lanewise(Slot result, Type type,
                               llvm::ArrayRef<Slot> sources,
                               Function function) {
  return emitCompute(result, type, sources, overLanes(function));
}

template <typename Function>
Instruction &Decoder::lanewise(Type type, Function function) {
  Slot out = result();
  Slots inputs(arityOf<Function, uint64_t>());
  for (Slot &input : inputs)
    input = source(type);
  return lanewise(out, type, inputs, function);
}

/// Compiles a hot loop a second time for processors with AVX2 and FMA.
#if defined(__x86_64__) && defined(__GLIBC__)
#define TILE_SIM_VECTORIZED __attribute__((target_clones("fma", "default")))
#else
#define TILE_SIM_VECTORIZED
#endif

struct Family {
  llvm::StringLiteral opcode;
  void (*decode)(Decoder &);
};

/// Where an opcode is in both of the first two, the statement's type decides.
extern const llvm::ArrayRef<Family> floatFamilies, integerFamilies, bitFamilies,
    comparisonFamilies, conversionFamilies, controlFamilies, exchangeFamilies,
    memoryFamilies, atomicFamilies, barrierFamilies, mbarrierFamilies,
    copyFamilies, mmaFamilies, wgmmaFamilies;

void decodeInstruction(KernelBuilder &builder,
                       const syntax::Statement &statement);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_DECODER_H
