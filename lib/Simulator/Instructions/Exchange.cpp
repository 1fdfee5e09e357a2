//===- Exchange.cpp - Shuffles and votes within a warp --------------------===//

#include "../Machine/Warp.h"
#include "Decoder.h"
#include "Reduction.h"

#include "llvm/ADT/STLExtras.h"

namespace tile::sim {

namespace {

/// What one lane gets: a value, and a predicate for the `|p` result.
struct Answer {
  Value value;
  Value flag = {};
};

} // namespace

/// The last operand, after `sources`, is the mask of the lanes that take part.
/// `answer` gets the warp, the instruction, a lane and that lane's partners.
template <typename Function>
static void emitExchange(Decoder &d, const Slots &results, Slots sources,
                         Function answer) {
  d.require({"sync"});
  sources.push_back(d.source(b32Type));
  d.emit(Instruction::Visible, results, sources,
         [answer](Warp &warp, const Instruction &instruction, LaneMask lanes) {
           const Lanes &members = warp[instruction.sources.back()].bits;
           LaneMask needed = 0;
           for (unsigned lane : EachLane{lanes}) {
             if (!(members[lane] >> lane & 1))
               return warp.fail("lane " + llvm::Twine(lane) +
                                " is not in its own member mask");
             needed |= members[lane];
           }
           if (!warp.gathered(needed))
             return Step::Blocked;
           Answer answers[warpSize];
           for (unsigned lane : EachLane{lanes})
             answers[lane] = answer(warp, instruction, lane,
                                    LaneMask(members[lane] & lanes));
           for (unsigned lane : EachLane{lanes}) {
             warp.result(instruction, 0).set(lane, answers[lane].value);
             if (instruction.results.size() == 2)
               warp.result(instruction, 1).set(lane, answers[lane].flag);
           }
           return Step::Done;
         });
}

static u64 junkIf(bool condition) { return condition ? ~u64(0) : 0; }

static void decodeShuffle(Decoder &d) {
  enum { Up, Down, Butterfly, Index };
  unsigned mode = d.require({"up", "down", "bfly", "idx"});
  Type type = d.type();
  Slots results = d.resultPair();
  emitExchange(
      d, results, {d.source(type), d.source(b32Type), d.source(b32Type)},
      [mode](Warp &warp, const Instruction &instruction, int lane,
             LaneMask partners) {
        Value selector = warp.source(instruction, 1).get(lane),
              bounds = warp.source(instruction, 2).get(lane);
        int distance = int(selector.bits & 31),
            segment = int(bounds.bits >> 8 & 31);
        int limit = (lane & segment) | (int(bounds.bits & 31) & ~segment);
        int from = mode == Up     ? lane - distance
                   : mode == Down ? lane + distance
                   : mode == Butterfly
                       ? lane ^ distance
                       : (lane & segment) | (distance & ~segment);
        bool inRange = mode == Up ? from >= limit : from <= limit;
        if (!inRange)
          from = lane;
        u64 unsure =
            junkIf((selector.undefined & 31) || (bounds.undefined & 0x1f1f));
        Value value = warp.source(instruction, 0).get(from);
        value.undefined |= unsure | junkIf(!(partners >> from & 1));
        return Answer{value, {inRange, unsure}};
      });
}

static void decodeVote(Decoder &d) {
  enum { All, Any, Uniform, Ballot };
  unsigned mode = d.require({"all", "any", "uni", "ballot"});
  d.type();
  Slots results = {d.result()};
  emitExchange(
      d, results, {d.source(predType)},
      [mode](Warp &warp, const Instruction &instruction, unsigned,
             LaneMask partners) {
        const Register &votes = warp.source(instruction, 0);
        LaneMask unsure = votes.undefinedIn(1) & partners;
        LaneMask yes = votes.trueLanes() & partners & ~unsure,
                 no = partners & ~yes & ~unsure;
        if (mode == Ballot)
          return Answer{{yes, unsure}};
        bool settled = mode == All ? no : mode == Any ? yes : yes && no;
        return Answer{{settled == (mode == Any), unsure && !settled}};
      });
}

static void decodeReduce(Decoder &d) {
  auto reduction =
      Reduction(d.require({"add", "min", "max", "and", "or", "xor"}));
  Type type = d.type();
  if (type.isFloat())
    d.unsupported();
  Slots results = {d.result()};
  emitExchange(d, results, {d.source(type)},
               [=](Warp &warp, const Instruction &instruction, unsigned,
                   LaneMask partners) {
                 const Register &values = warp.source(instruction, 0);
                 u64 total = values.bits[firstLane(partners)];
                 for (unsigned lane : EachLane{partners & (partners - 1)})
                   total = reduceIntegers(reduction, type, total,
                                          values.bits[lane]);
                 return Answer{
                     {total, junkIf(values.undefinedIn(type.bits) & partners)}};
               });
}

static void decodeMatch(Decoder &d) {
  bool needsAll = d.require({"any", "all"});
  Type type = d.type();
  Slots results = d.resultPair();
  emitExchange(d, results, {d.source(type)},
               [=](Warp &warp, const Instruction &instruction, unsigned lane,
                   LaneMask partners) {
                 const Register &values = warp.source(instruction, 0);
                 LaneMask equal = 0;
                 for (unsigned other : EachLane{partners})
                   equal |= LaneMask(type.truncate(values.bits[other] ^
                                                   values.bits[lane]) == 0)
                            << other;
                 u64 unsure = junkIf(values.undefinedIn(type.bits) & partners);
                 return Answer{
                     {needsAll && equal != partners ? 0 : equal, unsure},
                     {equal == partners, unsure}};
               });
}

static void decodeElect(Decoder &d) {
  emitExchange(
      d, d.resultPair(), {},
      [](Warp &, const Instruction &, unsigned lane, LaneMask partners) {
        return Answer{{firstLane(partners)}, {lane == firstLane(partners)}};
      });
}

static void decodeActiveMask(Decoder &d) {
  d.type();
  d.emit(Instruction::Visible, d.result(), {},
         [](Warp &warp, const Instruction &instruction, LaneMask lanes) {
           for (unsigned lane : EachLane{lanes})
             warp.result(instruction, 0).set(lane, {lanes});
           return Step::Done;
         });
}

static constexpr Family families[] = {
    {"shfl", decodeShuffle}, {"vote", decodeVote},
    {"redux", decodeReduce}, {"match", decodeMatch},
    {"elect", decodeElect},  {"activemask", decodeActiveMask},
};
const llvm::ArrayRef<Family> exchangeFamilies = families;

} // namespace tile::sim
