//===- KernelBuilder.cpp - Resolve names and lay out an entry -------------===//

#include "KernelBuilder.h"
#include "../Instructions/Decoder.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tile::sim {

constexpr unsigned maxCallDepth = 32;
constexpr uint64_t maxLocalBytes = 512 << 10;
constexpr uint64_t maxStaticSharedBytes = 228 << 10;
constexpr uint64_t maxParameterBytes = 32764;

void KernelBuilder::fail(const Twine &text) {
  if (!error)
    error = sourceMap.fault(place, text.str());
}

static Register splat(uint64_t bits) {
  Register constant;
  constant.bits.fill(bits);
  return constant;
}

Slot KernelBuilder::constant(uint64_t bits) {
  auto [it, isNew] =
      constantSlots.try_emplace(bits, ~Slot(kernel.constants.size()));
  if (isNew)
    kernel.constants.push_back(splat(bits));
  return it->second;
}

Slot KernelBuilder::carry() {
  if (!carrySlot)
    carrySlot = newRegister();
  return *carrySlot;
}

Instruction &KernelBuilder::append(Instruction::Kind kind) {
  Instruction &instruction = kernel.code.emplace_back();
  instruction.kind = kind;
  instruction.place = place;
  return instruction;
}

Slot KernelBuilder::newLabel() {
  labels.push_back(0);
  return Slot(labels.size() - 1);
}

std::optional<Slot> KernelBuilder::returnLabel() const {
  if (frames.empty())
    return std::nullopt;
  return frames.back().returnLabel;
}

std::optional<Symbol> KernelBuilder::lookUpIn(Scope &scope, StringRef name) {
  if (auto known = scope.symbols.find(name); known != scope.symbols.end())
    return known->second;
  for (StringRef prefix = name.rtrim("0123456789"); prefix != name;
       prefix = name.take_front(prefix.size() + 1)) {
    uint64_t number = 0;
    const syntax::Variable *range = scope.registerRanges.lookup(prefix);
    if (range && !name.drop_front(prefix.size()).getAsInteger(10, number) &&
        number < range->range)
      return scope.symbols[name] = allocate(*range, Space::Reg);
  }
  return std::nullopt;
}

Symbol KernelBuilder::lookUp(StringRef name) {
  size_t first = frames.empty() ? 0 : frames.back().firstScope;
  for (Scope &scope : reverse(drop_begin(scopes, first)))
    if (std::optional<Symbol> symbol = lookUpIn(scope, name))
      return *symbol;
  if (std::optional<Symbol> symbol = lookUpIn(moduleScope, name))
    return *symbol;
  return moduleScope.symbols[name] = lookUpInModule(name);
}

Symbol KernelBuilder::lookUpInModule(StringRef name) {
  if (auto value = findSpecialRegister(name)) {
    kernel.specials.push_back({newRegister(), std::move(value)});
    return {Symbol::Register, kernel.specials.back().slot};
  }
  for (const syntax::Variable &variable : file.variables) {
    if (variable.name != name)
      continue;
    if (auto address = addresses.find(name); address != addresses.end())
      return {Symbol::Variable, constant(address->second), variable.space};
    return allocate(variable, variable.space);
  }
  fail("'" + name + "' is not declared");
  return {Symbol::Register, newRegister()};
}

Symbol KernelBuilder::allocate(const syntax::Variable &variable, Space space) {
  auto after = [&](uint64_t &end, uint64_t limit, StringRef what) {
    uint64_t address = alignTo(end, variable.alignment);
    end = address + variable.bytes;
    if (end > limit)
      fail("'" + variable.name + "' does not fit in " + what);
    return Symbol{Symbol::Variable, constant(address), space};
  };
  switch (space) {
  case Space::Reg:
    return {Symbol::Register, newRegister(), space, variable.type.bits == 1};
  case Space::Local:
    return after(localEnd, maxLocalBytes, "local memory");
  case Space::Param:
    return after(parameterEnd, maxParameterBytes, "the space for parameters");
  case Space::Shared:
    if (variable.bytes)
      return after(sharedEnd, maxStaticSharedBytes, "shared memory");
    dynamicSharedAlignment =
        std::max(dynamicSharedAlignment, variable.alignment);
    if (!dynamicShared) {
      dynamicShared = ~Slot(kernel.constants.size());
      kernel.constants.emplace_back();
    }
    return {Symbol::Variable, *dynamicShared, space};
  default:
    fail("declare '" + variable.name + "' outside the function");
    return {Symbol::Register, newRegister()};
  }
}

void KernelBuilder::buildBlock(const syntax::Block &block) {
  using syntax::Statement;
  work += block.variables.size() + block.statements.size();
  if (std::max(work, kernel.code.size()) >= Kernel::maxInstructions / 2)
    return fail("'" + kernel.name + "' has more than a million statements");

  uint64_t outerLocalEnd = localEnd;
  Scope &scope = scopes.emplace_back();
  for (const syntax::Variable &variable : block.variables) {
    // The parameters of a call live in local memory.
    Space space =
        variable.space == Space::Param ? Space::Local : variable.space;
    if (variable.range)
      scope.registerRanges[variable.name] = &variable;
    else
      scope.symbols[variable.name] = allocate(variable, space);
  }
  for (const Statement &statement : block.statements) {
    if (statement.kind == Statement::Label)
      scope.symbols[statement.name] = {Symbol::Label, newLabel()};
    else if (statement.kind == Statement::BranchTargets)
      scope.symbols[statement.name] = {Symbol::BranchTargets, 0, Space::Reg,
                                       false, &statement};
  }

  for (const Statement &statement : block.statements) {
    // A library function has no source lines, so its call stands for it.
    bool hasSource = sourceMap.entries[statement.place].file.has_value();
    place =
        hasSource || frames.empty() ? statement.place : frames.back().callPlace;
    if (failed())
      break;
    if (statement.kind == Statement::Instruction)
      decodeInstruction(*this, statement);
    else if (statement.kind == Statement::Nested)
      buildBlock(*statement.block);
    else if (statement.kind == Statement::Label)
      placeLabel(lookUp(statement.name).slot);
  }
  scopes.pop_back();
  kernel.localBytes = std::max<uint64_t>(kernel.localBytes, localEnd);
  localEnd = outerLocalEnd;
}

void KernelBuilder::inlineCall(StringRef name, ArrayRef<Symbol> actuals) {
  auto function = find_if(file.functions, [&](const syntax::Function &f) {
    return f.name == name && !f.isEntry;
  });
  if (function == file.functions.end())
    return fail("the simulator cannot call '" + name + "', which has no body");
  if (frames.size() == maxCallDepth)
    return fail("the simulator cannot run the recursive function '" + name +
                "'");
  size_t expected = function->results.size() + function->parameters.size();
  if (actuals.size() != expected)
    return fail("'" + name + "' has " + Twine(expected) +
                " results and parameters, but the call has " +
                Twine(actuals.size()));

  Slot end = newLabel();
  frames.push_back({scopes.size(), end, place});
  Scope &scope = scopes.emplace_back();
  for (auto [formal, actual] : zip(concat<const syntax::Variable>(
                                       function->results, function->parameters),
                                   actuals))
    scope.symbols[formal.name] = actual;
  buildBlock(function->body);
  scopes.pop_back();
  frames.pop_back();
  placeLabel(end);
}

void KernelBuilder::readDirectives(const syntax::Function &entry) {
  for (const auto &[name, values] : entry.directives) {
    if (name == "reqntid")
      kernel.requiredBlock = values;
    else if (name == "maxntid")
      kernel.largestBlock = values;
    else if (name == "reqnctapercluster")
      kernel.cluster = values;
    else if (name == "maxnreg")
      kernel.registerLimit = values[0];
    else if (!is_contained(
                 {"minnctapersm", "explicitcluster", "maxclusterrank"}, name))
      fail("the simulator does not know the directive ." + name);
  }
}

Expected<Kernel> KernelBuilder::build(const syntax::Function &entry) {
  kernel.name = entry.name;
  kernel.place = place = entry.place;
  readDirectives(entry);
  Scope &scope = scopes.emplace_back();
  for (const syntax::Variable &parameter : entry.parameters) {
    scope.symbols[parameter.name] = allocate(parameter, Space::Param);
    kernel.parameters.push_back(
        {uint32_t(parameterEnd - parameter.bytes), uint32_t(parameter.bytes)});
  }
  kernel.parameterBytes = parameterEnd;
  buildBlock(entry.body);
  append(Instruction::Exit);
  if (kernel.code.size() > Kernel::maxInstructions)
    fail("'" + kernel.name + "' has more than two million instructions");
  if (error)
    return make_error<Fault>(std::move(*error));

  for (Instruction &instruction : kernel.code)
    if (instruction.kind == Instruction::Branch)
      instruction.target = labels[instruction.target];
  kernel.dynamicSharedStart = alignTo(sharedEnd, dynamicSharedAlignment);
  if (dynamicShared)
    kernel.constants[~*dynamicShared] = splat(kernel.dynamicSharedStart);
  recycleSlots(kernel);
  return std::move(kernel);
}

} // namespace tile::sim
