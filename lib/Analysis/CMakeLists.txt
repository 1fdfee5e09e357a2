tile_library(Analysis MLIR Access.cpp Aliasing.cpp Conflicts.cpp Exchange.cpp IndexForms.cpp
             InPlace.cpp Polynomial.cpp Ranges.cpp Runs.cpp SharedMemory.cpp)
