//===- Mma.cpp - Tensor-core instructions of one warp ---------------------===//

#include "MatrixProduct.h"
#include "Memory.h"

using namespace llvm;

namespace tile::sim {

static void decodeMma(Decoder &d) {
  ProductShape shape(d);
  Type addendType = d.type();
  d.require({"row"});
  d.require({"col"});
  unsigned steps = shape.k / (4 * ProductShape::perRegister(shape.a));
  bool isLegal =
      shape.n == 8 && shape.k % (4 * ProductShape::perRegister(shape.a)) == 0 &&
      steps >= 1 &&
      (shape.m == 16 ? steps <= 2 || (steps == 4 && shape.a.bits == 64)
                     : shape.m == 8 && steps == 1);
  if (!isLegal || addendType.format != shape.d.format ||
      addendType.totalBits() != shape.d.bits)
    return d.unsupported();

  Slots results = d.results(shape.registersOf(shape.d));
  Slots sources = d.sources(shape.registersOfA(), shape.a);
  sources.append(d.sources(shape.registersOfB(), shape.b));
  sources.append(d.sources(results.size(), addendType));
  d.emit(Instruction::Visible, results, sources,
         [shape](Warp &warp, const Instruction &instruction, LaneMask lanes) {
           if (std::optional<Step> step = requireWholeWarp(warp, lanes))
             return *step;
           ArrayRef<Slot> slots = instruction.sources;
           MatrixProduct product(shape);
           product.readA(warp, slots.take_front(shape.registersOfA()));
           product.readB(
               warp, slots.slice(shape.registersOfA(), shape.registersOfB()));
           product.accumulate(warp, instruction.results,
                              slots.take_back(instruction.results.size()));
           return Step::Done;
         });
}

/// An 8 x 8 matrix of 16-bit elements.
using Rows = std::array<Line, 8>;

/// A lane holds two neighbours in a row or, transposed, in a column.
static std::pair<unsigned, unsigned> rowAndByte(unsigned lane, unsigned half,
                                                bool transposes) {
  unsigned line = lane / 4, position = lane % 4 * 2 + half;
  return transposes ? std::pair(position, 2 * line)
                    : std::pair(line, 2 * position);
}

static void distribute(const Rows &rows, Register &result, bool transposes) {
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    Value pair;
    for (unsigned half = 0; half < 2; ++half) {
      auto [row, byte] = rowAndByte(lane, half, transposes);
      Value element = rows[row].view().load(byte, 2);
      pair = {pair.bits | element.bits << 16 * half,
              pair.undefined | element.undefined << 16 * half};
    }
    result.set(lane, pair);
  }
}

static Rows collect(const Register &source, bool transposes) {
  Rows rows;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    Value pair = source.get(lane);
    for (unsigned half = 0; half < 2; ++half) {
      auto [row, byte] = rowAndByte(lane, half, transposes);
      rows[row].store(byte, 2,
                      {pair.bits >> 16 * half, pair.undefined >> 16 * half});
    }
  }
  return rows;
}

static void requireMatrixModifiers(Decoder &d) {
  for (StringRef modifier : {"sync", "aligned", "m8n8", "b16"})
    d.require({modifier});
}

/// Lane `8 * i + j` gives the address of row j of matrix i.
static void decodeMatrixTransfer(Decoder &d) {
  requireMatrixModifiers(d);
  bool isLoad = d.opcode() == "ldmatrix", transposes = d.take("trans");
  unsigned count = 1 << d.require({"x1", "x2", "x4"});
  Slots results = isLoad ? d.results(count) : Slots();
  Addressing addressing = d.address(d.space());
  Slots sources = {addressing.base};
  if (!isLoad) {
    d.requireArchitecture(90);
    sources.append(d.sources(count, b32Type));
  }
  d.emit(Instruction::Visible, results, sources,
         [=](Warp &warp, const Instruction &instruction, LaneMask lanes) {
           if (std::optional<Step> step = requireWholeWarp(warp, lanes))
             return *step;
           constexpr unsigned rowBytes = SharedMemory::lineBytes;
           MemoryPort port(warp);
           Rows matrices[4];
           for (unsigned i = 0; !isLoad && i < count; ++i)
             matrices[i] = collect(warp.source(instruction, 1 + i), transposes);
           for (unsigned lane = 0; lane < 8 * count; ++lane) {
             Line &row = matrices[lane / 8][lane % 8];
             std::optional<Pointer> pointer =
                 port.resolve(0, addressing, lane, rowBytes);
             if (!pointer || !port.findBlock(*pointer, rowBytes))
               return Step::Faulted;
             port.actAsWholeWarp();
             std::optional<Bytes> bytes =
                 isLoad ? port.read(*pointer, rowBytes) : std::nullopt;
             if (bytes)
               bytes->copyTo(row.data, row.undefined, rowBytes);
             else if (isLoad || !port.write(*pointer, rowBytes, row.view()))
               return Step::Faulted;
           }
           for (unsigned i = 0; isLoad && i < count; ++i)
             distribute(matrices[i], warp.result(instruction, i), transposes);
           return Step::Done;
         });
}

static void decodeTranspose(Decoder &d) {
  requireMatrixModifiers(d);
  d.require({"trans"});
  Slot out = d.result();
  d.emit(Instruction::Visible, out, d.source(b32Type),
         [](Warp &warp, const Instruction &instruction, LaneMask lanes) {
           if (std::optional<Step> step = requireWholeWarp(warp, lanes))
             return *step;
           distribute(
               collect(warp.source(instruction, 0), /*transposes=*/false),
               warp.result(instruction, 0), /*transposes=*/true);
           return Step::Done;
         });
}

static constexpr Family families[] = {
    {"mma", decodeMma},
    {"ldmatrix", decodeMatrixTransfer},
    {"stmatrix", decodeMatrixTransfer},
    {"movmatrix", decodeTranspose},
};
const ArrayRef<Family> mmaFamilies = families;

} // namespace tile::sim
