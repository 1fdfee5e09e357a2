//===- KernelBuilder.h - Resolve names and lay out an entry -----*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_KERNELBUILDER_H
#define TILE_LIB_SIMULATOR_KERNELBUILDER_H

#include "../Kernel.h"
#include "Syntax.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"

#include <unordered_map>

namespace tile::sim {

/// What a name stands for.
struct Symbol {
  enum Kind : uint8_t { Register, Variable, Label, BranchTargets };

  Kind kind = Register;
  /// The register, the constant that holds a variable's address, or the number
  /// of a label.
  Slot slot = 0;
  Space space = Space::Reg;
  bool isPredicate = false;
  const syntax::Statement *targets = nullptr;
};

/// Where the `.global` and `.const` variables of a module lie.
using ModuleAddresses = llvm::DenseMap<llvm::StringRef, uint64_t>;

/// Turns an entry's statements into a `Kernel`. Only the first error is kept;
/// after it, look-ups return harmless values.
class KernelBuilder {
public:
  KernelBuilder(const syntax::File &file, const SourceMap &sourceMap,
                const ModuleAddresses &addresses)
      : file(file), sourceMap(sourceMap), addresses(addresses) {}

  llvm::Expected<Kernel> build(const syntax::Function &entry);

  void fail(const llvm::Twine &text);
  bool failed() const { return error.has_value(); }
  unsigned architecture() const { return file.architecture; }

  Symbol lookUp(llvm::StringRef name);
  Slot constant(uint64_t bits);
  Slot newRegister() { return Slot(kernel.numSlots++); }
  /// The carry flag of `add.cc` and its kin.
  Slot carry();
  void noteRelease() { kernel.ordersClusters = true; }
  Instruction &append(Instruction::Kind kind);

  Slot newLabel();
  void placeLabel(Slot label) { labels[label] = kernel.code.size(); }
  /// Where `ret` goes, inside a called function.
  std::optional<Slot> returnLabel() const;
  /// Decodes the function in place. `actuals` has its results, then its
  /// arguments.
  void inlineCall(llvm::StringRef name, llvm::ArrayRef<Symbol> actuals);

private:
  struct Scope {
    llvm::DenseMap<llvm::StringRef, Symbol> symbols;
    llvm::DenseMap<llvm::StringRef, const syntax::Variable *> registerRanges;
  };

  struct Frame {
    /// The first scope whose names the function sees.
    size_t firstScope;
    Slot returnLabel;
    SourceMap::Id callPlace;
  };

  std::optional<Symbol> lookUpIn(Scope &scope, llvm::StringRef name);
  Symbol lookUpInModule(llvm::StringRef name);
  Symbol allocate(const syntax::Variable &variable, Space space);
  void readDirectives(const syntax::Function &entry);
  void buildBlock(const syntax::Block &block);

  const syntax::File &file;
  const SourceMap &sourceMap;
  const ModuleAddresses &addresses;

  Kernel kernel;
  std::vector<Scope> scopes;
  Scope moduleScope;
  std::vector<Frame> frames;
  std::unordered_map<uint64_t, Slot> constantSlots;
  std::vector<uint32_t> labels;
  std::optional<Slot> carrySlot;
  /// Its address is known only once all static shared memory is laid out.
  std::optional<Slot> dynamicShared;
  uint64_t dynamicSharedAlignment = 16;
  uint64_t sharedEnd = sharedStart, localEnd = 0, parameterEnd = 0;
  /// Statements and variables handled so far; inlining multiplies them.
  size_t work = 0;
  SourceMap::Id place = 0;
  std::optional<Fault> error;
};

/// Lets short-lived registers share slots, so that a warp fits in the cache.
void recycleSlots(Kernel &kernel);

/// How to compute a special register, or null if `name` is not one.
decltype(SpecialRegister::value) findSpecialRegister(llvm::StringRef name);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_KERNELBUILDER_H
