cmake_minimum_required(VERSION 3.25)
# The only place of the version. pyproject.toml reads this line.
project(rankwatch VERSION 0.1.0 LANGUAGES NONE)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rankwatch)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

option(RANKWATCH_TESTS "Build the tests" ON)
option(RANKWATCH_UNITY "Compile each layer as one unit" ON)
option(RANKWATCH_CUDA "Build the CUDA and NCCL backends, if there is a CUDA toolkit" ON)

include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/layer.cmake)

add_subdirectory(proto)
if(MPI_C_FOUND)
  add_subdirectory(worker/mpi)
endif()
add_subdirectory(worker/listener)
add_subdirectory(worker/nccl_profiler)
add_subdirectory(worker/recorder)
add_subdirectory(worker/suites)
rankwatch_add_folders(runner)

include(cmake/install.cmake)

if(RANKWATCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
