// Asserts and printing.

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

bool lowerDebug(Thread &t, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<AssertOp, PrintOp>(
          [&](auto check) { return lower(t, check), true; })
      .Default(false);
}

} // namespace tile
