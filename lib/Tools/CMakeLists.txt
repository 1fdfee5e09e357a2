tile_library(Tools Arguments.cpp Array.cpp CommandLine.cpp Device.cpp Npy.cpp Run.cpp)
tile_library(Opt MLIR Opt.cpp LINK MLIROptLib MLIRTransforms)
