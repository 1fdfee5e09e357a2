# The installed tree, which may be moved: the component Runtime has the tools and
# the library, and Development has the C header and the CMake package.

include(CMakePackageConfigHelpers)
set(package lib/cmake/tilec)

set_target_properties(tile-opt tile-run PROPERTIES
                      INSTALL_RPATH $ORIGIN/../lib BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(tile PROPERTIES EXPORT_NAME tilec)
install(TARGETS tile tile-opt tile-run EXPORT tilecTargets
        RUNTIME DESTINATION bin COMPONENT Runtime
        LIBRARY DESTINATION lib COMPONENT Runtime
        INCLUDES DESTINATION include)

write_basic_package_version_file(tilecConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES include/tile/CAPI/tilec.h DESTINATION include COMPONENT Development)
install(EXPORT tilecTargets NAMESPACE tilec:: DESTINATION ${package} COMPONENT Development)
install(FILES cmake/tilecConfig.cmake ${PROJECT_BINARY_DIR}/tilecConfigVersion.cmake
        DESTINATION ${package} COMPONENT Development)
