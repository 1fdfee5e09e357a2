# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_TILEC_IS_INSTALLED
# cmake --build build && build/product

cmake_minimum_required(VERSION 3.20)
project(product LANGUAGES CXX)

find_package(tilec REQUIRED)

add_executable(product main.cpp)
target_compile_features(product PRIVATE cxx_std_17)
tile_add_kernels(product FILES kernels.tile ARCH sm_80 sm_90a)
