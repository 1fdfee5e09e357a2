tile_tablegen(Transforms/Passes.td Passes.h.inc -gen-pass-decls -name Tile)

tile_library(Transforms MLIR
  Common/LaunchBounds.cpp Common/PrintAnalyses.cpp Common/Remarks.cpp Common/TileBuilder.cpp
  Common/Fetches.cpp Common/Resources.cpp Common/SharedBudget.cpp Common/Uses.cpp
  Simplify/AddChecks.cpp Simplify/Canonicalize.cpp Simplify/CheckInput.cpp Simplify/CloseForms.cpp
  Simplify/DropHints.cpp Simplify/ExpandSlices.cpp Simplify/FuseArithmetic.cpp
  Simplify/LoopBounds.cpp Simplify/RaiseRowLoops.cpp Simplify/UnrollLoops.cpp
  Specialize/Disjoint.cpp Specialize/LikelyAligned.cpp Specialize/Specialize.cpp
  Specialize/WantedFacts.cpp
  Select/PlanResources.cpp Select/RecoverViews.cpp Select/SelectMma.cpp Select/StageLoads.cpp
  Select/StridedView.cpp
  Schedule/ExpandSchedules.cpp Schedule/OrderPrograms.cpp Schedule/Persist.cpp
  Schedule/Problem.cpp Schedule/RunAhead.cpp
  Schedule/RunBehind.cpp Schedule/Schedule.cpp Schedule/ScheduleLoops.cpp Schedule/SplitRoles.cpp
  Schedule/SpreadStore.cpp
  Place/AddressSteps.cpp Place/AllocateShared.cpp Place/AssignLayouts.cpp Place/BatchLoads.cpp
  Place/DescribeLaunch.cpp Place/HostProgram.cpp Place/InsertBarriers.cpp
  Place/LayoutCandidates.cpp Place/LayoutCosts.cpp
  Place/LayoutPlan.cpp Place/LayoutRemarks.cpp Place/Vectorize.cpp
  LINK MLIRAnalysis MLIRPass MLIRTransformUtils)
