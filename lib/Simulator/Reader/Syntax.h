//===- Syntax.h - PTX as it is written --------------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_SYNTAX_H
#define TILE_LIB_SIMULATOR_SYNTAX_H

#include "../SourceMap.h"
#include "../Types.h"

#include "llvm/ADT/SmallVector.h"

#include <map>
#include <memory>
#include <vector>

namespace tile::sim::syntax {

struct Operand {
  enum Kind : uint8_t {
    /// `name`, `name+value` or `!name`.
    Name,
    Integer,
    /// The bits of a float or a double.
    Single,
    Double,
    /// `{a, b}` or `(a, b)`.
    List,
    /// `a|b`.
    Pair,
    /// `[a]` or `[a, {b, c}]`.
    Address
  };

  Kind kind = Integer;
  bool negated = false;
  llvm::StringRef name;
  uint64_t value = 0;
  std::vector<Operand> parts;

  /// If this is a number, its bits as an operand of `type`.
  std::optional<uint64_t> literalBits(Type type) const;
};

struct Variable {
  Space space = Space::Reg;
  Type type;
  llvm::StringRef name;
  /// For `%r<n>`, which declares the registers `%r0` and up.
  std::optional<uint64_t> range;
  /// 0 for the array that stands for dynamic shared memory.
  uint64_t bytes = 0;
  uint64_t alignment = 1;
  std::vector<Operand> initializer;
  SourceMap::Id place = 0;
};

struct Block;

struct Statement {
  enum Kind : uint8_t { Instruction, Label, BranchTargets, Nested };

  Kind kind = Instruction;
  /// The opcode or the label.
  llvm::StringRef name;
  llvm::SmallVector<llvm::StringRef, 4> modifiers;
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::unique_ptr<Block> block;
  SourceMap::Id place = 0;
};

struct Block {
  std::vector<Variable> variables;
  std::vector<Statement> statements;
};

struct Function {
  llvm::StringRef name;
  bool isEntry = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  /// Directives such as `.maxntid 128`, with 1 for each axis left out.
  std::map<llvm::StringRef, Dim3> directives;
  Block body;
  SourceMap::Id place = 0;
};

/// Names point into the text that was parsed.
struct File {
  /// 80 for `sm_80`.
  unsigned architecture = 0;
  std::vector<Variable> variables;
  /// Only those with a body.
  std::vector<Function> functions;
};

llvm::Expected<File> parse(llvm::StringRef text, SourceMap &sourceMap);

} // namespace tile::sim::syntax

#endif // TILE_LIB_SIMULATOR_SYNTAX_H
