tile_unit_test(Runtime KernelTest.cpp LaunchDescriptionTest.cpp USES Runtime Simulator)
