foreach(tool tile-opt tile-run)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE tile)
endforeach()
