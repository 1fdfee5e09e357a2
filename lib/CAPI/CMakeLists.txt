tile_library(CAPI CAPI.cpp)
