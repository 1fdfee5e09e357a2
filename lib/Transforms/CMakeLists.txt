tile_tablegen(Transforms/Passes.td Passes.h.inc -gen-pass-decls -name Tile)

tile_library(Transforms MLIR
  AddChecks.cpp AllocateShared.cpp AssignLayouts.cpp CheckInput.cpp CloseForms.cpp
  Dependencies.cpp DescribeLaunch.cpp ExpandSlices.cpp FuseArithmetic.cpp HostProgram.cpp
  InsertBarriers.cpp LagMma.cpp LagStore.cpp LaunchBounds.cpp LayoutPlan.cpp Persist.cpp
  PipelineLoads.cpp RaiseRowLoops.cpp RecoverViews.cpp Remarks.cpp RotateMma.cpp SelectMma.cpp
  Specialize.cpp SplitRoles.cpp StageLoads.cpp StridedView.cpp TileBuilder.cpp Vectorize.cpp
  WantedFacts.cpp
  LINK MLIRPass)
