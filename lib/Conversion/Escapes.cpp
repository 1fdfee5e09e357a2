// Inline assembly, asserts and printing.

#include "Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace tile {

static Value makeString(Thread &t, StringRef text) {
  auto module = t.function->getParentOfType<ModuleOp>();
  constexpr auto kGlobalSpace = 1;
  std::string name = "$text" + llvm::utohexstr(llvm::xxh3_64bits(text)),
              bytes = text.str() + '\0';
  if (!module.lookupSymbol(name)) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    LLVM::GlobalOp::create(
        top, t.getUnknownLoc(),
        LLVM::LLVMArrayType::get(t.getI8Type(), bytes.size()), true,
        LLVM::Linkage::Internal, name, t.getStringAttr(bytes), 1, kGlobalSpace);
  }
  Value address = LLVM::AddressOfOp::create(
      t, LLVM::LLVMPointerType::get(t.getContext(), kGlobalSpace), name);
  return LLVM::AddrSpaceCastOp::create(
      t, LLVM::LLVMPointerType::get(t.getContext()), address);
}

static void lower(Thread &t, AssertOp op) {
  const Spread &spread = t.spreadOf(op.getCondition());
  Value fails = t.boolean(false);
  for (unsigned reg : spread.live)
    fails = t.bitOr(fails, t.both(t.isWithin(spread, reg),
                                  t.bitXor(t.get(op.getCondition(), reg), 1)));
  auto place = op.getLoc()->findInstanceOf<FileLineColLoc>();
  t.when(fails, [&] {
    t.call("__assertfail", {},
           {makeString(t, op.getMessage()),
            makeString(t, place ? place.getFilename().getValue() : ""),
            t.integer(place ? place.getLine() : 0),
            makeString(t, t.kernel.getSymName()), t.integer(1, t.i64())});
  });
}

/// Appends the format for a value, and returns it as a variadic call takes it.
static Value promote(Thread &t, PrintOp op, Value value, std::string &format) {
  Type element = getElementTypeOrSelf(op.getValue());
  if (op.getHex() || isa<PointerType>(element)) {
    format += llvm::formatv("0x%0{0}llx", 2 * getElementBytes(element));
    return t.resize(
        t.bitcast(value,
                  t.getIntegerType(value.getType().getIntOrFloatBitWidth())),
        t.i64());
  }
  format += isa<FloatType>(element) ? "%f"
            : op.getIsUnsigned()    ? "%llu"
                                    : "%lld";
  if (isa<FloatType>(element))
    return widenFloat(t, value, element, t.getF64Type());
  return t.resize(value, t.i64(), !op.getIsUnsigned() && !element.isInteger(1));
}

static void print(Thread &t, StringRef format, const Values &arguments) {
  auto type = LLVM::LLVMStructType::getLiteral(
      t.getContext(), llvm::to_vector(ValueRange(arguments).getTypes()));
  auto pointer = LLVM::LLVMPointerType::get(t.getContext());
  Value buffer = t.atEntry([&] {
    return LLVM::AllocaOp::create(t, pointer, type, t.integer(1), 8);
  });
  for (auto [index, argument] : llvm::enumerate(arguments))
    LLVM::StoreOp::create(
        t, argument,
        LLVM::GEPOp::create(
            t, pointer, type, buffer,
            ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)}));
  t.call("vprintf", t.i32(), {makeString(t, format), buffer});
}

static void lower(Thread &t, PrintOp op) {
  Spread single({0, {}, Bases(kLaneBits + bitsFor(t.warps))}, {});
  const Spread &spread = op.getValue() ? t.spreadOf(op.getValue()) : single;
  for (unsigned reg : spread.live)
    t.when(t.both(t.both(t.isOwner(spread.layout), t.isWithin(spread, reg)),
                  t.boolean(true)),
           [&] {
             std::string format = "pid (%u, %u, %u) ";
             Values arguments{NVVM::BlockIdXOp::create(t, t.i32()),
                              NVVM::BlockIdYOp::create(t, t.i32()),
                              NVVM::BlockIdZOp::create(t, t.i32())};
             for (auto [axis, position] :
                  llvm::enumerate(spread.layout.coordinates(reg))) {
               format += axis ? ", %u" : "idx (%u";
               arguments.push_back(
                   t.add(t.coordinate(spread.layout, axis), position));
             }
             format += spread.shape.empty() ? "%s" : ") %s";
             arguments.push_back(makeString(t, op.getPrefix()));
             if (op.getValue())
               arguments.push_back(
                   promote(t, op, t.get(op.getValue(), reg), format));
             print(t, format + "\n", arguments);
           });
}

/// The register type that a constraint asks for; null if it is not a known one.
static Type getConstraintType(Thread &t, ArrayRef<StringRef> constraints,
                              size_t index) {
  StringRef letter = constraints[index];
  if (letter.consume_front("="))
    letter.consume_front("&");
  else if (size_t tied = 0; !letter.getAsInteger(10, tied))
    // One input at most may share an output's register.
    return tied < index && constraints[tied].starts_with("=") &&
                   letter == std::to_string(tied) &&
                   llvm::count(constraints, letter) == 1
               ? getConstraintType(t, constraints, tied)
               : Type();
  return llvm::StringSwitch<Type>(letter)
      .Case("b", t.getI1Type())
      .Cases({"c", "h"}, t.getI16Type())
      .Case("r", t.i32())
      .Case("l", t.i64())
      .Case("f", t.getF32Type())
      .Case("d", t.getF64Type())
      .Default({});
}

static bool namesOnlyOperands(StringRef text, size_t count) {
  for (size_t at = 0; (at = text.find('$')) != StringRef::npos;) {
    text = text.drop_front(at + 1);
    if (text.consume_front("$") || text.consume_front("{:uid}"))
      continue;
    bool isBraced = text.consume_front("{");
    size_t index = 0;
    if (text.consumeInteger(10, index) || index >= count ||
        (isBraced && !text.consume_front("}")))
      return false;
  }
  return true;
}

/// The same low bits in another type.
static Value reinterpret(Thread &t, Value value, Type type) {
  auto integerLike = [&](Type other) {
    return t.getIntegerType(other.getIntOrFloatBitWidth());
  };
  return t.bitcast(t.resize(t.bitcast(value, integerLike(value.getType())),
                            integerLike(type)),
                   type);
}

static bool lower(Thread &t, AsmOp op) {
  SmallVector<StringRef> constraints;
  for (StringRef constraint : llvm::split(op.getConstraints(), ','))
    if (!constraint.trim().starts_with("~"))
      constraints.push_back(constraint.trim());
  auto perWord = [&](Type type) -> unsigned {
    return getElementTypeOrSelf(type).isInteger(1)
               ? 1
               : std::clamp<unsigned>(4 / getElementBytes(type), 1,
                                      llvm::PowerOf2Ceil(op.getPack()));
  };
  auto refuse = [&](const Twine &why) {
    if (!std::exchange(t.hasFailed, true))
      emitError(op.getLoc(), "the inline assembly " + why);
    return false;
  };
  size_t outputs = 0;
  for (Type type : op.getResultTypes())
    outputs += llvm::divideCeil(op.getPack(), perWord(type));
  SmallVector<Type> types;
  for (auto [index, constraint] : llvm::enumerate(constraints))
    if (!types.emplace_back(getConstraintType(t, constraints, index)) ||
        constraint.starts_with("=") != (index < outputs))
      return refuse("cannot use the constraint '" + constraint +
                    "' here; use b, h, r, l, f or d, after = for the first " +
                    Twine(outputs));
  if (!namesOnlyOperands(op.getText(), constraints.size()))
    return refuse("has a $ that names none of its operands; use $0 to $" +
                  Twine(constraints.size() - 1) + ", or $$ for a dollar sign");

  const Spread &spread = t.spreadOf(op.getResult(0));
  SmallVector<Values> results(op.getNumResults(),
                              Values(spread.layout.numRegisters()));
  for (size_t first = 0; first < spread.live.size(); first += op.getPack()) {
    ArrayRef<unsigned> group =
        ArrayRef(spread.live).drop_front(first).take_front(op.getPack());
    Values inputs;
    for (Value argument : op.getArguments()) {
      Values elements = llvm::map_to_vector(
          group, [&](unsigned reg) { return t.get(argument, reg); });
      unsigned each = perWord(argument.getType());
      elements.resize(llvm::alignTo(op.getPack(), each),
                      t.zero(t.registerType(argument.getType())));
      for (Value word : each > 1 ? t.pack(elements) : elements)
        inputs.push_back(reinterpret(t, word, types[outputs + inputs.size()]));
    }
    Values words = t.inlineAssembly(op.getText(), llvm::join(constraints, ","),
                                    ArrayRef(types).take_front(outputs), inputs,
                                    op.getPure());
    const Value *next = words.begin();
    for (auto [result, type] : llvm::zip(results, op.getResultTypes())) {
      Values elements;
      for (unsigned each = perWord(type); elements.size() < op.getPack();
           ++next)
        if (each == 1)
          elements.push_back(reinterpret(t, *next, t.registerType(type)));
        else
          elements.append(t.unpack(
              reinterpret(t, *next,
                          t.getIntegerType(8 * each * getElementBytes(type))),
              t.registerType(type), each));
      for (auto [reg, element] : llvm::zip(group, elements))
        result[reg] = element;
    }
  }
  for (auto [value, registers] : llvm::zip(op.getResults(), results))
    t.set(value, registers);
  return true;
}

bool lowerEscape(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<AssertOp, PrintOp>(
          [&](auto escape) { return lower(t, escape), true; })
      .Case([&](AsmOp assembly) { return lower(t, assembly); })
      .Default(false);
}

} // namespace tile
