find_package(GTest CONFIG)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/unit)

# tile_test_program(TARGET sources... [MLIR] USES Runtime Simulator...) links a
# program statically to those of the project's libraries, so that it sees all of
# their symbols and LLVM's.
function(tile_test_program target)
  cmake_parse_arguments(arg MLIR "" USES ${ARGN})
  add_executable(${target} ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  foreach(library ${arg_USES})
    get_target_property(needs Tile${library} TILE_LINK)
    target_link_libraries(${target} PRIVATE Tile${library} ${needs})
  endforeach()
  target_link_libraries(${target} PRIVATE LLVMSupport)
  if(arg_MLIR)
    add_dependencies(${target} TileGenerated)
  endif()
endfunction()

# tile_unit_test(NAME sources... [MLIR] USES ...) makes build/unit/NAMETests,
# which lit runs.
function(tile_unit_test name)
  if(GTest_FOUND)
    tile_test_program(${name}Tests ${ARGN})
    target_link_libraries(${name}Tests PRIVATE GTest::gtest_main)
    set_target_properties(${name}Tests PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
    add_dependencies(check-lit ${name}Tests)
  endif()
endfunction()

# tile_fuzzer(NAME sources... [MLIR] USES ...) makes build/bin/fuzz-NAME.
function(tile_fuzzer name)
  if(TILE_FUZZ)
    tile_test_program(fuzz-${name} ${ARGN})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

find_program(TILE_LIT lit HINTS ${PROJECT_BINARY_DIR}/venv/bin ${LLVM_TOOLS_BINARY_DIR})
add_custom_target(check-lit USES_TERMINAL
  COMMAND ${CMAKE_COMMAND} -E env TILE_BUILD_DIR=${PROJECT_BINARY_DIR}
          --modify PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR}
          ${TILE_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR})
add_dependencies(check-lit tile-opt tile-run)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
