// The passes, roughly in the order in which they run; lib/Target/Pipeline.cpp has the
// exact order. A description says what a pass does and why, what it expects and what it
// leaves. The comment at the top of its source file says how it works.

#ifndef TILE_PASSES_TD
#define TILE_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tile_Pass<string name, string op = "::mlir::func::FuncOp"> : Pass<"tile-" # name, op> {
  let dependentDialects = ["::tile::TileDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect"];
}
class Tile_ModulePass<string name> : Tile_Pass<name, "::mlir::ModuleOp">;

def Remarks : Option<"remarks", "remarks", "bool", "false", "Explain each choice">;
def MaxRegisters : Option<"maxRegisters", "max-registers", "unsigned", "0",
                          "The most registers that a thread may have, or 0 for no limit">;

def CheckInput : Tile_ModulePass<"check-input"> {
  let summary = "Refuse IR that the later passes cannot lower";
  let description = [{
    This pass changes nothing. It checks that the module holds only kernels: functions of
    one block that take scalars and return nothing. A kernel may use the ops, types and
    attributes of tile IR, but no machine op and no layout. Its size is limited, and its
    grid may not depend on memory, loops or branches.

    Stored IR may have been written by hand, and the later passes rely on all of these
    rules.
  }];
}

def DropHints : Tile_Pass<"drop-hints"> {
  let summary = "Drop the hints that Triton would lose in this call";
  let description = [{
    Triton turns an argument that is 1 into a constant. It then folds `x * stride` to `x`,
    and any hint on that multiplication is lost. A kernel that was written for Triton may
    therefore have a hint that is false when the stride is 1. This pass drops the same
    hints: those on a multiplication or a division by a parameter that has `tile.one`.

    The pass expects the front end's IR, before anything is folded. It removes the mark
    `tile.hint` from every other `tile.multiple_of`, which makes that op an ordinary
    promise.
  }];
}

def AddChecks : Tile_Pass<"add-checks"> {
  let summary = "Assert that indices are in range, promises true, and steps not zero";
  let description = [{
    In a kernel that has `tile.checked`, this pass turns several kinds of undefined
    behaviour into failed asserts. It does nothing to other kernels.

    The pass leaves a `tile.assert` for the indices of each slice, element and gather, for
    each `tile.multiple_of`, and for the step of each loop. It asserts a hint on a tile only
    as far as the vector width of some access relies on it. It expects the indexing ops as
    the front end made them, so it runs before `expand-slices`.
  }];
}

def Canonicalize : Tile_Pass<"canonicalize"> {
  let summary = "Fold and simplify ops without changing the numbers that they give";
  let description = [{
    This is upstream's canonicalizer, less the rewrites that would change a result. It does
    not fold what the host computes differently from the GPU: approximate functions, and
    conversions that saturate or round twice.

    The pass also protects two kinds of loop from upstream's patterns. A loop whose step is
    not positive is made to run no iteration. A loop whose constant bounds lie further apart
    than their type can hold is made to count its iterations in `i64`. Unlike the other
    passes, this one runs twice.
  }];
}

def RaiseRowLoops : Tile_Pass<"raise-row-loops"> {
  let summary = "Turn loops that insert one row at a time into whole-tile ops";
  let description = [{
    A loop that fills a tile one row at a time waits for each row's loads in turn. This pass
    computes all the rows at once. It does so when the loop's counter gives the row, each
    iteration replaces a whole row, nothing else in the loop reads the tile, and the row's
    loads can be delayed until after the loop.

    The pass expects loop-invariant code to be hoisted. It leaves whole-tile ops after the
    loop. Rows that the loop would not reach are not loaded, and keep their value. The
    loop's other work, such as its asserts, stays in the loop.
  }];
  let options = [Remarks];
}

def ExpandSlices : Tile_Pass<"expand-slices"> {
  let summary = "Express slices, gathers and odd reshapes by selects and `tile.take`";
  let description = [{
    A tile's elements are spread over threads, so an op that picks elements by index may
    need those of another thread. This pass reduces all such ops to one mechanism:
    `tile.share` copies the tile to shared memory, and `tile.take` reads it there. An
    inserted slice becomes a select between the old tile and the new part.

    The pass expects the indices that are constant to be folded. It leaves no gather, no
    read of a single element and no inserted slice. The only reshapes and slices that remain
    are those that move no data.
  }];
}

def CloseForms : Tile_Pass<"close-forms"> {
  let summary = "Compute advancing pointers and indices from the loop's counter";
  let description = [{
    Kernels often advance a pointer in a loop, as in `p += step`. The index analysis can say
    more about `p + i * step`, so this pass rewrites carried pointers and integers in that
    closed form. If a tile advances by a scalar that differs between iterations, the loop
    carries only the sum of those scalars.

    The pass expects loop-invariant code to be hoisted. It leaves the old carried values
    unused, for `canonicalize` to remove.
  }];
}

def UnrollLoops : Tile_Pass<"unroll-loops"> {
  let summary = "Unroll short loops of loads, and those with `tile.unroll`";
  let description = [{
    A loop waits for each iteration's loads in turn, whereas an unrolled loop issues the
    loads of several iterations together. This pass unrolls a short loop of loads
    completely, and a loop with `tile.unroll` by that factor. It leaves long loops for
    `ptxas` to unroll, and helps by removing the masks that they do not need, which may take
    peeling the last iteration.

    A loop with a dot stays as it is, even if it has `tile.unroll`. The pass expects the
    closed forms of `close-forms`, and leaves no `tile.unroll`.
  }];
  let options = [Remarks];
}

def FuseArithmetic : Tile_Pass<"fuse-arithmetic"> {
  let summary = "Fuse additions into products";
  let description = [{
    This pass turns `a * b + c` into `math.fma`, unless the kernel has `tile.no_fma`. It
    also turns `dot(a, b) + c` into a dot that accumulates into `c`. In both cases the
    product must be in the same block as the sum, and have no other use. For a dot of 8-bit
    floats, `c` is kept out of the short accumulator, so that it loses no precision.
    Two constant factors become one if only an `exp2` of f32 sees their product, or if the
    first is a power of two below 1 and the second is below 2 in magnitude.

    The pass expects common subexpressions to be merged. Nothing later fuses, so the IR that
    it leaves shows where each result is rounded.
  }];
}

def Specialize : Tile_ModulePass<"specialize"> {
  let summary = "Give kernels a fast body, guarded by the facts that it needs";
  let description = [{
    Wide accesses need facts that are known only at the launch: that a stride is 1, that an
    argument is aligned, that a dividend is not negative, or that the grid is too small for
    an index to wrap. This pass finds the facts that the kernel gains from, and makes a copy
    of its body that assumes them.

    The pass expects one function for each kernel, and leaves the entries that `entries`
    asks for. The plain entry tests the facts itself, in an `scf.if` with `tile.guard` that
    chooses between a fast and a general body. A conditional entry has only the fast body,
    and leaves the test to the launcher as a `tile.require`. Such an entry may also require
    that two parameters are disjoint.
  }];
  let options = [Option<"entries", "entries", "::tile::Entries", "::tile::Entries::All",
      "Which entries to make", [{::llvm::cl::values(
        clEnumValN(::tile::Entries::All, "all", "for any call"),
        clEnumValN(::tile::Entries::Fastest, "fastest", "for one call, with conditions"),
        clEnumValN(::tile::Entries::Plain, "plain", "for one call, without conditions"))}]>];
}

def PlanResources : Tile_Pass<"plan-resources"> {
  let summary = "Take more warps or stages than the source asked for, where that pays";
  let description = [{
    The source's `num_warps` and `num_stages` were often chosen for another compiler or
    another card. This pass doubles the warps of a conditional entry whose tiles would
    otherwise spill, which has too few warps for `wgmma`, or whose one warpgroup would
    leave the tensor cores idle. It gives a loop of products with one or two stages a
    further stage, if that fits in shared memory which would be idle. A `num_stages` that the
    source puts on a loop is kept.

    The pass expects dots, so it runs before `select-mma` divides them among the warps. It
    changes only `tile.num_warps` and `tile.num_stages`. It skips a kernel that depends on
    its exact block, through inline assembly or through programs that wait for each other.
  }];
  let options = [Remarks, MaxRegisters];
}

def SelectMma : Tile_Pass<"select-mma"> {
  let summary = "Choose each dot's instruction, its layout and where its operands are kept";
  let description = [{
    This pass decides how each dot runs. It chooses the unit (`wgmma`, `mma.sync` or
    multiply-adds) and the layout of the result, which divides the work among the warps. It
    also chooses whether operand A is read from registers or from shared memory. Operand B
    is always read from shared memory.

    The pass expects the number of warps to be final. In place of each `tile.dot` it leaves
    a `tile.mma`, with a `tile.share` for each operand in shared memory, and a
    `tile.mma_wait` after a `wgmma`. Where the tensor cores sum 8-bit floats in a short
    accumulator, `tile.partial_depth` says after how many steps that sum is added to `acc`
    in f32. If even one instruction would be too imprecise, the operands are widened to f16.
  }];
  let options = [Remarks];
}

def StageLoads : Tile_Pass<"stage-loads"> {
  let summary = "Route a loop's loads through shared memory, so that they can run ahead";
  let description = [{
    A load into shared memory can run several iterations ahead without holding registers.
    The operands of a product go there already, and this pass sends a loop's other loads the
    same way. Beside a product, those are typically weights that need converting, scales and
    biases. An operand that is also used outside its product is read back from the same
    copy. A loop with no product takes only shared memory that would otherwise be idle.

    The pass expects `select-mma` to have run. It leaves a `tile.share` and a `tile.unshare`
    between each staged load and its first use. Whether the load then runs ahead is for
    `recover-views` and `schedule-loops` to decide.
  }];
}

def RecoverViews : Tile_ModulePass<"recover-views"> {
  let summary = "Turn accesses around a product into copies of strided views";
  let description = [{
    TMA copies a box of a strided array, but tile IR describes an access by a tile of
    pointers and a mask. This pass recovers the array from those, for the loads in and
    around a loop of products and for the stores and atomic additions of its results. What it
    cannot prove, such as that a coordinate is in range, becomes a condition for the
    launcher. So it works only on conditional entries, and only for targets with TMA.

    The pass expects the `tile.share` ops of `select-mma` and `stage-loads`. It leaves
    `tile.view_load` and `tile.view_store` in place of the accesses, and a `tile.tensor_map`
    and a `tile.require` for each at the top of the entry. It deletes an extra entry that
    has gained neither a view nor disjoint parameters.
  }];
  let options = [Remarks, MaxRegisters];
}

def Persist : Tile_Pass<"persist"> {
  let summary = "Let each block run many programs";
  let description = [{
    A block that runs one program leaves the tensor cores idle during its first loads and
    its last store. This pass lets each block run many programs in turn, so that one
    program's loads overlap the previous program's store. Blocks that wait for their loads also
    pair up to fetch common tiles once, unless one's store could overtake the other's load.

    The pass expects view loads. It skips an entry that has none, and one whose programs
    differ in length or may wait for each other. It leaves the body inside a loop over
    programs, with `tile.persistent` on that loop and on the entry. An entry whose blocks
    pair up also has `tile.paired`.
  }];
  let options = [Remarks];
}

def OrderPrograms : Tile_Pass<"order-programs"> {
  let summary = "Start the longest programs first";
  let description = [{
    The GPU starts blocks in order, so a long program at the end of the grid runs on while
    the other multiprocessors idle. This pass finds entries whose programs get longer or
    shorter along the grid's first axis, as in causal attention. Their blocks then take the
    grid in bands of a few rows, and the longest programs of each band first.

    The pass expects the products of `select-mma`. It skips a plain or a checked entry, and
    one whose programs print, assert, may wait for each other, or do different kinds of
    work. It leaves `tile.length_trend` on the entry.
  }];
  let options = [Remarks];
}

def ScheduleLoops : Tile_Pass<"schedule-loops"> {
  let summary = "Choose for which iteration each op of a loop runs, and in what order";
  let description = [{
    This pass chooses which loads of a loop run ahead, and which products, waits and stores
    run an iteration late, so that memory and the tensor cores work at the same time. It
    only records its choice, which `expand-schedules` carries out.

    The pass expects the choices of `select-mma`, `stage-loads`, `recover-views` and
    `persist`. It leaves `tile.stage` on each op that runs for another iteration,
    `tile.order` on the ops of a loop whose order changes, and `tile.slots` on a loop that
    fills a ring for itself.

    The pass may also add a condition. If TMA feeds a loop that holds all of a kernel's
    products, and the launcher knows the loop's bounds, the entry requires that the loop
    runs at least once. The first product can then overwrite the sums, which need no
    clearing.
  }];
  let options = [Remarks];
}

def ExpandSchedules : Tile_Pass<"expand-schedules"> {
  let summary = "Verify each loop's schedule, and rewrite the loop to follow it";
  let description = [{
    This pass rewrites each loop to follow its schedule, and makes no choices of its own. It
    first verifies the schedule, and reports an error if an op would run before its operand
    is ready, or an access would pass one that it depends on.

    The pass expects the attributes of `schedule-loops`, and removes them. It leaves a
    `tile.ring` and its copies for the loads that run ahead through shared memory, and the
    code that starts and finishes each pipeline before and after its loop. No load is made
    for an iteration that the loop does not reach. A staged load that does not run ahead
    goes straight to registers again.
  }];
}

def SplitRoles : Tile_Pass<"split-roles"> {
  let summary = "Move view loads to a producer that fills rings ahead of the consumers";
  let description = [{
    One thread can issue all of a block's TMA copies. This pass gives that job to a
    producer, which runs ahead of the warps that compute, as far as a ring of buffers
    allows. Each of the two roles has its own copy of the kernel's loop nest.

    The pass expects expanded schedules, and skips an entry that has no view loads. It
    leaves the body in a `tile.roles`, and no `tile.view_load`: the producer has a
    `tile.ring_fetch` for each, and the consumers wait for the slot and later release it.
  }];
}

def BatchLoads : Tile_Pass<"batch-loads"> {
  let summary = "Move loads up to the load before them";
  let description = [{
    A thread waits for a load at its first use, so two loads with a use between them make it
    wait twice. This pass moves a load up to the one before it, past arithmetic and past the
    stores that it does not depend on. A batch ends before its results would crowd a
    thread's registers. A small load that repeats an earlier one is left out, if nothing can
    write what it reads.

    The pass skips a kernel with products, whose sums need those registers. It expects tiles
    without layouts. A kernel with a large batch gets `tile.wanted_registers`.
  }];
}

def Vectorize : Tile_Pass<"vectorize"> {
  let summary = "Mark each access with its axis and its vector width";
  let description = [{
    For each access to a tile, this pass records how many neighbouring elements one
    instruction could move, and along which axis. That width is an upper limit:
    `assign-layouts` decides how many neighbours a thread really holds.

    The pass expects the facts that `specialize` has added. It leaves `tile.axis` and
    `tile.vector` on each access. If the mask may change within a vector, `tile.mask_run`
    says how many elements share their mask, and `tile.prefix` marks a mask that never turns
    true again within a vector.
  }];
}

def AssignLayouts : Tile_Pass<"assign-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    This pass decides which register of which thread holds each element of each tile.
    Products dictate their own layouts. For the other ops, the pass searches for the layouts
    that give the kernel the lowest estimated cost, counting accesses, reductions and
    changes of layout.

    The pass expects the marks of `vectorize`, no dots, and the slices to be expanded. It
    leaves a layout in the type of every tile. Where an op needs a tile in another layout,
    it gets a `tile.convert`, or the tile is read again if that is cheaper. A tile that is
    cheap to make from indices, scalars and broadcasts is rebuilt for each user.
  }];
  let options = [Remarks];
}

def AllocateShared : Tile_Pass<"allocate-shared"> {
  let summary = "Place buffers and scratch in shared memory";
  let description = [{
    This pass gives an offset in shared memory to each shared tile, ring and view store, and
    to the scratch of each op that exchanges data between warps. Buffers that are never in
    use together may overlap. If they do not all fit, the pass takes slots from view stores
    and rings, and then shrinks the scratch. If that is not enough, it reports an error that
    lists what takes the room.

    The pass expects layouts, which decide the size of the scratch. It leaves `tile.offset`
    on the ops, `tile.shared_bytes` on the entry, and the final number of slots on each
    ring. In an entry with no asynchronous copy, rings get their fewest slots, since more
    would hide no latency.
  }];
  let options = [Remarks, MaxRegisters];
}

def InsertBarriers : Tile_Pass<"insert-barriers"> {
  let summary = "Order conflicting accesses of different threads";
  let description = [{
    A program's accesses take effect in source order, but its threads do not run in step.
    This pass puts a barrier between two accesses if they must keep their order and
    different threads may make them. It covers both shared and global memory.

    The pass expects layouts, which say which thread makes an access, and the offsets of
    `allocate-shared`, which say which buffers overlap. It leaves `tile.barrier` ops. The
    barriers within a ring or an exchange are not among them: `lower-to-nvvm` emits those as
    part of the op.
  }];
  let options = [Remarks];
}

def DescribeLaunch : Tile_ModulePass<"describe-launch"> {
  let summary = "Move grids, conditions and tensor maps into the launch description";
  let description = [{
    Earlier passes write the launcher's work as ordinary arithmetic at the top of each
    entry: the grid, the conditions and the fields of tensor maps. This pass translates that
    arithmetic into steps that a launcher can evaluate without MLIR, and records each
    entry's name, threads and shared memory.

    The pass expects `allocate-shared` to have run. It leaves the launch description as JSON
    in the module's `tile.launch`, removes each `tile.grid` and `tile.require`, and gives
    each entry a name that is valid in PTX.
  }];
}

def LowerToNVVM : Tile_ModulePass<"lower-to-nvvm"> {
  let summary = "Write each kernel as the code of one thread";
  let description = [{
    Up to here, an op describes what a whole block does with a tile. This pass writes the
    code of one thread, in which a tile is the few registers that its layout gives to that
    thread.

    The pass expects layouts, offsets in shared memory, barriers and the launch description.
    It leaves one `llvm.func` for each entry, with ops of only the `llvm` and `nvvm`
    dialects. An entry takes the kernel's parameters, then its tensor maps, and then the
    three extents of the grid if it is persistent.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"];
  let options = [MaxRegisters];
}

def PrintIndexAnalysis : Tile_Pass<"print-index-analysis"> {
  let summary = "Report each access's address and mask as the analysis sees them";
  let description = [{
    This pass is for tests and debugging, and changes nothing. For each access to a tile, it
    emits a remark with the form of the address, in bytes, and the form of the mask.
  }];
}

def PrintDependences : Tile_Pass<"print-dependences"> {
  let summary = "Report each earlier access that an access must follow, and why";
  let description = [{
    This pass is for tests and debugging, and changes nothing. It emits a remark for each
    dependence, at the later of its two accesses.
  }];
}

#endif // TILE_PASSES_TD
