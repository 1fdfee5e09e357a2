//===- Control.cpp - Branches, calls, asserts and printing ----------------===//

#include "../Machine/MemoryPort.h"
#include "Decoder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <cstring>

using namespace llvm;

namespace tile::sim {

using syntax::Operand;

static Instruction &emitBranch(Decoder &d, Slot label) {
  Instruction &branch = d.emit(Instruction::Branch, {}, {});
  branch.target = label;
  return branch;
}

static void decodeBranch(Decoder &d) {
  d.take("uni");
  emitBranch(d, d.symbol(d.next(), Symbol::Label).slot);
}

/// Jumps over the code that `emitBody` emits, where the guard is false.
static void emitUnguarded(Decoder &d, function_ref<void()> emitBody) {
  Slot end = d.builder.newLabel();
  if (d.isGuarded())
    emitBranch(d, end).guardNegated ^= true;
  emitBody();
  d.builder.placeLabel(end);
}

static void decodeIndexedBranch(Decoder &d) {
  d.require({"idx"});
  d.take("uni");
  Slot index = d.source(b32Type);
  const syntax::Statement *list =
      d.symbol(d.next(), Symbol::BranchTargets).targets;
  if (!list)
    return;
  emitUnguarded(d, [&] {
    for (auto [position, target] : enumerate(list->operands)) {
      Slot matches = d.temporary(predType, index, [position](uint64_t a) {
        return uint32_t(a) == position;
      });
      Instruction &branch = emitBranch(d, d.symbol(target, Symbol::Label).slot);
      branch.guard = matches;
      branch.guardNegated = false;
    }
  });
}

static void decodeExit(Decoder &d) { d.emit(Instruction::Exit, {}, {}); }

static void decodeReturn(Decoder &d) {
  d.take("uni");
  if (std::optional<Slot> label = d.builder.returnLabel())
    emitBranch(d, *label);
  else
    decodeExit(d);
}

static void decodeTrap(Decoder &d) {
  d.emit(Instruction::Visible, {}, {},
         [](Warp &warp, const Instruction &, LaneMask) {
           return warp.fail("the kernel executed a trap");
         });
}

static void decodeSleep(Decoder &d) { d.source(d.type()); }

namespace {

/// Reads the arguments of one lane's call of the CUDA runtime. After a fault it
/// reads zeros.
class CallReader {
public:
  CallReader(Warp &warp, unsigned lane) : warp(warp), port(warp), lane(lane) {
    port.uncounted();
  }

  uint64_t parameter(unsigned source) {
    return number(port.resolve(source, {Space::Local}, lane, 8), 8);
  }

  /// Reads a number at the next generic address that is aligned for it.
  uint64_t next(uint64_t &address, unsigned size) {
    address = alignTo(address, size) + size;
    return number(Pointer::fromGeneric(address - size), size);
  }

  std::string string(uint64_t address) {
    std::string text;
    while (char c = char(next(address, 1)))
      text += c;
    return text;
  }

  bool failed = false;

private:
  uint64_t number(std::optional<Pointer> pointer, unsigned size) {
    std::optional<Bytes> bytes =
        pointer && !failed ? port.read(*pointer, size) : std::nullopt;
    Value value = bytes ? bytes->load(0, size) : Value();
    if (value.undefined)
      warp.failUndefined("is printed");
    failed |= !bytes || value.undefined;
    return failed ? 0 : value.bits;
  }

  Warp &warp;
  MemoryPort port;
  unsigned lane;
};

} // namespace

static Step failAssertion(Warp &warp, const Instruction &, LaneMask lanes) {
  CallReader reader(warp, firstLane(lanes));
  std::string text = reader.string(reader.parameter(0));
  return reader.failed ? Step::Faulted : warp.fail(text);
}

/// Prints the conversion at the start of `rest`, which follows a percent sign.
static void printConversion(StringRef &rest, CallReader &reader,
                            uint64_t &arguments, raw_ostream &os) {
  auto takeAll = [&](StringRef characters, size_t most) {
    StringRef taken = rest.take_front(most).take_while(
        [&](char c) { return characters.contains(c); });
    rest = rest.drop_front(taken.size());
    return taken.str();
  };
  // Only what has been taken apart here reaches the host's printf.
  std::string spec = "%" + takeAll("-+ #0", 5);
  spec += takeAll("0123456789", 3);
  if (rest.consume_front("."))
    spec += "." + takeAll("0123456789", 3);
  std::string length = takeAll("hlzjt", 2),
              conversion = takeAll("diouxXcpfFeEgGaAs%", 1);

  if (conversion.empty() || conversion == "%") {
    os << spec;
  } else if (conversion == "s") {
    os << format((spec + "s").c_str(),
                 reader.string(reader.next(arguments, 8)).c_str());
  } else if (conversion == "p") {
    os << "0x" << utohexstr(reader.next(arguments, 8), /*LowerCase=*/true);
  } else if (StringRef("fFeEgGaA").contains(conversion)) {
    os << format((spec + conversion).c_str(),
                 f64.decode(reader.next(arguments, 8)));
  } else if (length.empty() || length[0] == 'h' || conversion == "c") {
    os << format(
        (spec + (length == "h" || length == "hh" ? length : "") + conversion)
            .c_str(),
        int(reader.next(arguments, 4)));
  } else {
    os << format((spec + "ll" + conversion).c_str(),
                 static_cast<long long>(reader.next(arguments, 8)));
  }
}

static Step print(Warp &warp, const Instruction &, LaneMask lanes) {
  constexpr size_t maxOutputBytes = 64 << 20;
  raw_string_ostream os(warp.cluster.output);
  for (unsigned lane : EachLane{lanes}) {
    CallReader reader(warp, lane);
    std::string text = reader.string(reader.parameter(0));
    uint64_t arguments = reader.parameter(1);
    for (StringRef rest = text; !rest.empty();) {
      if (rest.consume_front("%")) {
        printConversion(rest, reader, arguments, os);
      } else {
        os << rest.front();
        rest = rest.drop_front();
      }
    }
    if (reader.failed)
      return Step::Faulted;
    if (warp.cluster.output.size() > maxOutputBytes)
      return warp.fail("the program has printed more than 64 MB");
  }
  return Step::Done;
}

static void decodeCall(Decoder &d) {
  d.take("uni");
  SmallVector<Symbol> actuals;
  auto readList = [&] {
    if (d.peek().kind == Operand::List)
      for (const Operand &actual : d.next().parts)
        actuals.push_back(d.builder.lookUp(actual.name));
  };
  readList();
  size_t results = actuals.size();
  StringRef name = d.next().name;
  readList();

  if (name != "vprintf" && name != "__assertfail")
    return emitUnguarded(d, [&] { d.builder.inlineCall(name, actuals); });
  if (actuals.size() < results + 2 ||
      any_of(actuals, [](Symbol s) { return s.space != Space::Local; }))
    return d.fail("must pass the arguments of " + name +
                  " in .param variables");
  d.emit(Instruction::Visible, {},
         {actuals[results].slot, actuals[results + 1].slot},
         name == "vprintf" ? print : failAssertion);
}

static constexpr Family families[] = {
    {"bra", decodeBranch},      {"brx", decodeIndexedBranch},
    {"call", decodeCall},       {"ret", decodeReturn},
    {"exit", decodeExit},       {"trap", decodeTrap},
    {"nanosleep", decodeSleep},
};
const ArrayRef<Family> controlFamilies = families;

} // namespace tile::sim
