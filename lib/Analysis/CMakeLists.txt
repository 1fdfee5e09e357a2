tile_library(Analysis MLIR Access.cpp Conflicts.cpp Exchange.cpp IndexFacts.cpp IndexForms.cpp
             Polynomial.cpp)
