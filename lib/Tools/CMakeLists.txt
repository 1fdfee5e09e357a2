tile_library(Arrays Array.cpp Npy.cpp)
tile_library(Tools Arguments.cpp CommandLine.cpp Device.cpp Generators.cpp Heap.cpp KernelFile.cpp
             Launch.cpp Output.cpp Run.cpp Tune.cpp)
tile_library(Opt MLIR Opt.cpp LINK MLIROptLib MLIRTransforms LLVMRemarks)
