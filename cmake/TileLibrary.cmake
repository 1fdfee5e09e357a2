# How the project's libraries are compiled, and linked into one shared library.

add_compile_options(-Wall -Wextra $<$<BOOL:${TILE_WERROR}>:-Werror> -fno-exceptions
                    -ffunction-sections -fdata-sections -fvisibility-inlines-hidden)
if(TILE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  if(NOT TILE_FUZZ)
    # Python and plain C programs can preload a shared runtime.
    execute_process(OUTPUT_VARIABLE runtime COMMAND ${CMAKE_CXX_COMPILER}
                    -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
    cmake_path(GET runtime PARENT_PATH runtime)
    add_link_options(-shared-libsan LINKER:-rpath,${runtime})
  endif()
endif()
if(TILE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
# LLVM lists libraries, such as Z3, that nothing here uses.
add_link_options(LINKER:--gc-sections,--as-needed)
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld TILE_HAS_LLD)
if(TILE_HAS_LLD)
  add_link_options(-fuse-ld=lld)
else()
  # Other linkers mind the order of archives, and MLIR does not say which of
  # LLVM's it needs.
  add_link_options(LINKER:--start-group)
endif()
include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${MLIR_INCLUDE_DIRS}
                    ${LLVM_INCLUDE_DIRS})

# MLIR's targets ask for the shared LLVM, which doubles the start-up time.
foreach(target ${MLIR_EXPORTED_TARGETS})
  if(TARGET ${target})
    get_target_property(needs ${target} INTERFACE_LINK_LIBRARIES)
    if(needs)
      list(REMOVE_ITEM needs LLVM)
      set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
    endif()
  endif()
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Empty.cpp CONTENT "")
add_library(tile SHARED ${PROJECT_BINARY_DIR}/Empty.cpp)
set(exports ${CMAKE_CURRENT_LIST_DIR}/libtile.map)
set_target_properties(tile PROPERTIES LINK_DEPENDS ${exports})
target_link_options(tile PRIVATE LINKER:-Bsymbolic,--build-id
                    LINKER:--version-script=${exports})
if(NOT TILE_SANITIZE AND NOT TILE_FUZZ)
  target_link_options(tile PRIVATE LINKER:-z,defs)
endif()
# The C++ interface uses LLVM's strings and containers, which are not exported.
target_link_libraries(tile INTERFACE $<BUILD_INTERFACE:LLVMSupport>)

# tile_tablegen(Dialect/Ops.td Ops.h.inc -gen-op-decls ...) writes beside the
# input's own place under the build tree's include folder.
add_custom_target(TileGenerated)
function(tile_tablegen input output)
  cmake_path(GET input PARENT_PATH folder)
  set(result ${PROJECT_BINARY_DIR}/include/tile/${folder}/${output})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/tile/${folder})
  file(GLOB sources ${PROJECT_SOURCE_DIR}/include/tile/${folder}/*.td)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${result}
    COMMAND mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${PROJECT_SOURCE_DIR}/include/tile/${input} --write-if-changed -o ${result}
    DEPENDS ${sources}
    COMMENT "Generating ${folder}/${output}")
  add_custom_target(Tile${folder}-${output} DEPENDS ${result})
  add_dependencies(TileGenerated Tile${folder}-${output})
endfunction()

add_library(TilePrecompiled OBJECT ${PROJECT_BINARY_DIR}/Empty.cpp)
target_precompile_headers(TilePrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h> <mlir/IR/IRMapping.h> <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h> <mlir/IR/TypeUtilities.h> <mlir/Pass/Pass.h>
  <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h> <map> <set>)

# tile_library(NAME sources... [MLIR] [LINK libraries...]) adds the sources to
# libtile. MLIR gives them the precompiled MLIR headers and the generated ones.
function(tile_library name)
  cmake_parse_arguments(arg MLIR "" LINK ${ARGN})
  add_library(Tile${name} OBJECT ${arg_UNPARSED_ARGUMENTS})
  if(arg_MLIR)
    add_dependencies(Tile${name} TileGenerated)
    target_precompile_headers(Tile${name} REUSE_FROM TilePrecompiled)
  endif()
  target_link_libraries(tile PRIVATE Tile${name} ${arg_LINK} LLVMSupport)
  set_target_properties(Tile${name} PROPERTIES TILE_LINK "${arg_LINK}")
endfunction()
