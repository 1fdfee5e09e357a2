# Writes ops.md and passes.md from the TableGen files. `make docs` runs
#
#   cmake -DTABLEGEN=mlir-tblgen -DOUTPUT=docs -P cmake/Reference.cmake

cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
find_program(tablegen ${TABLEGEN} REQUIRED)
file(REAL_PATH ${tablegen} tablegen)
cmake_path(GET tablegen PARENT_PATH tools)

# Leaves out what describes the C++ classes, and not the IR.
function(generate result input)
  execute_process(
    COMMAND ${tablegen} ${ARGN} -I${tools}/../include -I${root}/include ${root}/include/tile/${input}
    OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "<!-- [^\n]*|\\[TOC\\]| \\(::tile::[A-Za-z]+\\)" "" text "${text}")
  string(REGEX REPLACE "\n(Traits|Interfaces|Effects): [^\n]*" "" text "${text}")
  string(REGEX REPLACE "\n\n\n+" "\n\n" text "${text}")
  string(STRIP "${text}" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

generate(dialect Dialect/Ops.td -gen-dialect-doc -dialect=tile)
generate(machine Dialect/MachineOps.td -gen-op-doc)
generate(passes Transforms/Passes.td -gen-pass-doc)
set(notice "<!-- Generated from include/tile by `make docs`. -->")

file(WRITE ${OUTPUT}/ops.md "${notice}

${dialect}

## Operations that passes introduce

Their form may change between releases.

${machine}
")
file(WRITE ${OUTPUT}/passes.md "${notice}

# Passes

[The architecture](architecture.md) gives their order, and `--tile-to-nvvm` runs them all.
`tile-opt` also runs each alone, and refuses IR for which it comes too early or too late.

${passes}
")
