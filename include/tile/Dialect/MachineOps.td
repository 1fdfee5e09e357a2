// The ops that passes introduce on the way to the machine. Their form may change
// between releases; that of the ops in Ops.td does not.

#ifndef TILE_MACHINEOPS_TD
#define TILE_MACHINEOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Dialect.td"

defvar Ordered = MemoryEffects<[MemRead, MemWrite]>;
defvar Slots = ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<64>]>;

/// Rings and maps are settled at compile time, so control flow cannot carry them.
class MadeBy<string operand, string op> : PredOpTrait<
    "its " # operand # " comes straight from the op that makes it",
    CPred<"$" # operand # ".getDefiningOp<" # op # ">()">>;
defvar UsesMap = MadeBy<"map", "TensorMapOp">;

//===--- Facts and launch conditions --------------------------------------===//

def Tile_NonNegativeOp : Tile_Op<"non_negative", [Pure, SameOperandsAndResultType]> {
  let summary = "A scalar that a guard has found not to be below zero";
  let arguments = (ins AnySignlessInteger:$source);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def Tile_RequireOp : Tile_Op<"require", [Ordered]> {
  let summary = "A condition that the launcher checks before it picks this entry";
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

//===--- Registers and shared memory --------------------------------------===//

def Tile_PadOp : Tile_Op<"pad", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Lengthens axes with zeros, or with pointers that must not be used";
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def Tile_JunkOp : Tile_Op<"junk", [Pure]> {
  let summary = "A tile whose elements must not be used, and which costs nothing to make";
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Tile_ConvertOp : Tile_Op<"convert", [Pure, SameOperandsAndResultShape,
                                         SameOperandsAndResultElementType]> {
  let summary = "The same tile in another layout";
  let description = [{ It renames registers, shuffles, or goes through shared memory. }];
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def Tile_ShareOp : Tile_Op<"share", [Pure]> {
  let summary = "A copy of a tile in shared memory";
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_UnshareOp : Tile_Op<"unshare", [Pure]> {
  let summary = "A copy of a shared tile in registers";
  let arguments = (ins Tile_SharedType:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source)) `to` type($result)";
  let hasVerifier = 1;
}

def Tile_TakeOp : Tile_Op<"take", [Pure]> {
  let summary = "Reads a shared tile at run-time coordinates, one index for each axis";
  let arguments = (ins Tile_SharedType:$source, Variadic<ScalarOrTileOf<I32>>:$indices);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

//===--- Products ---------------------------------------------------------===//

def Tile_MmaOp : Tile_Op<"mma", [Pure, AllTypesMatch<["acc", "result"]>]> {
  let summary = "A dot with its unit, its layout and its operands' homes chosen";
  let description = [{
    `depth` is the length of the sum. A shared operand may be stored transposed.
    The result of a `wgmma` is in flight until a `tile.mma_wait` returns it.
  }];
  let arguments = (ins Tile_DotUnit:$unit, AnyTypeOf<[Tile_Tile, Tile_SharedType]>:$a,
                       Tile_SharedType:$b, TileOf<[I32, F32, F64]>:$acc,
                       Tile_LayoutAttr:$layout, ConfinedAttr<I32Attr, [IntPositive]>:$depth,
                       UnitAttr:$transposeA, UnitAttr:$transposeB);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $unit $a `,` $b `,` $acc attr-dict `:` type($a) `,` qualified(type($b)) `to` type($acc)
  }];
  let hasVerifier = 1;
}

def Tile_MmaWaitOp : Tile_Op<"mma_wait", [Ordered, AllTypesMatch<["acc", "result"]>]> {
  let summary = "Waits until at most `pending` wgmma products are in flight";
  let description = [{ The shared tiles in `reads` are in use until then. }];
  let arguments = (ins Tile_Tile:$acc, Variadic<Tile_SharedType>:$reads, I32Attr:$pending);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $acc `pending` $pending attr-dict `:` type($acc) (`reads` $reads^ `:` type($reads))?
  }];
}

//===--- Views for the copy engine ----------------------------------------===//

def Tile_TensorMapOp : Tile_Op<"tensor_map", [Pure, AttrSizedOperandSegments,
                                              HasParent<"::mlir::func::FuncOp">]> {
  let summary = "A strided view that the launcher builds and passes in";
  let description = [{
    Axes run from the innermost out, which has no stride; strides are in bytes.
    One copy moves a `box`.
  }];
  let arguments = (ins Tile_PointerType:$base, Variadic<I64>:$extents, Variadic<I64>:$strides,
                       DenseI32ArrayAttr:$box);
  let results = (outs Tile_TensorMapType:$result);
  let assemblyFormat = [{
    $base `extents` `[` $extents `]` `strides` `[` $strides `]` `box` $box attr-dict
    `:` qualified(type($base))
  }];
  let hasVerifier = 1;
}

def Tile_ViewLoadOp : Tile_Op<"view_load", [MemoryEffects<[MemRead]>, UsesMap]> {
  let summary = "Reads `rows` rows of a view into shared memory, with zeros beyond its extents";
  let description = [{ The last `sparePanels` panels of the result only pad it, and are left as junk. }];
  let arguments = (ins Tile_TensorMapType:$map, Variadic<I32>:$coordinates, I32Attr:$rows,
                       DefaultValuedAttr<I32Attr, "0">:$sparePanels);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$map `[` $coordinates `]` attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_ViewStoreOp : Tile_Op<"view_store", [MemoryEffects<[MemWrite]>, UsesMap]> {
  let summary = "Writes a wgmma accumulator's tile to a view, clipped to its extents";
  let description = [{
    Each warp passes its rows through `slots` boxes of shared memory, which all stores with
    boxes of that size share. With a `part`, it writes that quarter of the boxes, and on behalf of an
    earlier program: it is not ordered with the accesses around it. One that `adds` is a
    relaxed atomic addition of f32.
  }];
  let arguments = (ins Tile_TensorMapType:$map, Variadic<I32>:$coordinates,
                       Tile_Tile:$value, Tile_LayoutAttr:$layout, Slots:$slots,
                       OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<3>]>>:$part,
                       UnitAttr:$adds);
  let assemblyFormat = "$map `[` $coordinates `]` `,` $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

//===--- Rings ------------------------------------------------------------===//

def Tile_RingOp : Tile_Op<"ring", [MemoryEffects<[MemAlloc]>]> {
  let summary = "A queue whose slots each hold one shared tile of each of `buffers`";
  let description = [{
    A filler acquires a slot, fills it and commits it; a reader waits for it and
    releases it. A ring between `roles` counts on mbarriers; any other is filled
    by its readers. Allocation may lower `slots` as far as `leastSlots`.
  }];
  let arguments = (ins TypedArrayAttrBase<TypeAttrOf<Tile_SharedType>, "shared types">:$buffers,
                       Slots:$slots, Slots:$leastSlots, UnitAttr:$roles);
  let results = (outs Tile_RingType:$result);
  let assemblyFormat = "$buffers attr-dict";
}

class Tile_RingUserOp<string mnemonic, list<Trait> traits = [Ordered]>
    : Tile_Op<mnemonic, traits # [MadeBy<"ring", "RingOp">]> {
  let arguments = (ins Tile_RingType:$ring);
  let assemblyFormat = "$ring attr-dict";
  let extraClassDeclaration = [{ RingOp getRingOp(); }];
  let extraClassDefinition = [{
    RingOp $cppClass::getRingOp() { return getRing().getDefiningOp<RingOp>(); }
  }];
}

def Tile_RingLeadOp : Tile_RingUserOp<"ring_lead", [Pure]> {
  let summary = "How many slots a filler may run ahead of the one being read";
  let results = (outs I32:$result);
}

def Tile_RingAcquireOp : Tile_RingUserOp<"ring_acquire"> {
  let summary = "Waits for an empty slot, into which `bytes` will be fetched";
  let description = [{ Readers that fill their own ring need this only if they still read after its wait. }];
  let arguments = (ins Tile_RingType:$ring, I32Attr:$bytes);
}

def Tile_RingCopyOp : Tile_RingUserOp<"ring_copy", [Ordered, AttrSizedOperandSegments]> {
  let summary = "Starts a load into one buffer of the slot being filled";
  let arguments = (ins Tile_RingType:$ring, I32Attr:$buffer, TileOf<[Tile_PointerType]>:$ptr,
                       Optional<Tile_Tile>:$mask, Optional<Tile_Tile>:$other);
  let assemblyFormat = [{
    $ring `[` $buffer `]` `,` $ptr (`mask` $mask^)? (`other` $other^)? attr-dict
    `:` type($ptr) (`mask` type($mask)^)? (`other` type($other)^)?
  }];
  let hasVerifier = 1;
}

def Tile_RingFetchOp : Tile_RingUserOp<"ring_fetch", [Ordered, UsesMap]> {
  let summary = "Starts a `tile.view_load` into one buffer of the slot being filled";
  let description = [{
    Where `paired` is true, the other block of the cluster fetches the same tile,
    and each sends half of it to both. `rows` and `sparePanels` are the load's.
  }];
  let arguments = (ins Tile_RingType:$ring, I32Attr:$buffer, Tile_TensorMapType:$map,
                       Variadic<I32>:$coordinates, I32Attr:$rows, I1:$paired,
                       DefaultValuedAttr<I32Attr, "0">:$sparePanels);
  let assemblyFormat = [{
    $ring `[` $buffer `]` `,` $map `[` $coordinates `]` `paired` $paired attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_RingCommitOp : Tile_RingUserOp<"ring_commit"> {
  let summary = "Closes the slot being filled";
}

def Tile_RingWaitOp : Tile_RingUserOp<"ring_wait"> {
  let summary = "Waits for the next full slot and gives its tiles";
  let results = (outs Variadic<Tile_SharedType>:$tiles);
  let assemblyFormat = "$ring attr-dict `:` type($tiles)";
  let hasVerifier = 1;
}

def Tile_ReadsDoneOp : Tile_Op<"reads_done", [Ordered]> {
  let summary = "Orders a warp's ordinary reads of a slot before the copy that refills it";
  let assemblyFormat = "attr-dict";
}

def Tile_RingReleaseOp : Tile_RingUserOp<"ring_release"> {
  let summary = "Gives back the newest slot, or with `keep` the one before, if it is held";
  let description = [{ A ring that its readers fill is released once, when they have done. }];
  let arguments = (ins Tile_RingType:$ring,
                       ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<1>]>:$keep);
  let assemblyFormat = "$ring `keep` $keep attr-dict";
}

//===--- Roles and blocks -------------------------------------------------===//

def Tile_RolesOp : Tile_Op<"roles", [RecursiveMemoryEffects, NoTerminator, SingleBlock,
                                     NoRegionArguments, HasParent<"::mlir::func::FuncOp">]> {
  let summary = "Runs `producer` on one added thread, and `consumer` on the kernel's warps";
  let regions = (region SizedRegion<1>:$producer, SizedRegion<1>:$consumer);
  let assemblyFormat = "attr-dict-with-keyword `producer` $producer `consumer` $consumer";
}

def Tile_BlockOp : Tile_Op<"block", [Pure]> {
  let summary = "This block's number and the number of blocks, in a persistent entry";
  let results = (outs I32:$id, I32:$count);
  let assemblyFormat = "attr-dict";
}

#endif // TILE_MACHINEOPS_TD
