# A stand-in for the CUDA driver, which tests load from build/mock.

file(GLOB headers ${PROJECT_BINARY_DIR}/nvidia/*/include)
find_path(TILE_CUDA_INCLUDE_DIR cuda.h PATH_SUFFIXES include
          HINTS ${headers} $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
if(NOT TILE_CUDA_INCLUDE_DIR)
  return()
endif()

add_library(MockCuda SHARED MockCuda.cpp)
target_include_directories(MockCuda SYSTEM PRIVATE ${TILE_CUDA_INCLUDE_DIR})
target_link_libraries(MockCuda PRIVATE tile)
set_target_properties(MockCuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)
file(CREATE_LINK ${TILE_CUDA_INCLUDE_DIR} ${PROJECT_BINARY_DIR}/mock-include SYMBOLIC)
