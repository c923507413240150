# The native programs that the end-to-end tests run. None is linked against rankwatch.

find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/deaths)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/deaths)
add_compile_options(-O0 -g2 -UNDEBUG)
add_link_options(LINKER:--build-id)
link_libraries(Threads::Threads)

# Each exported function is one way to die. `die` calls one from a shell, native.py from Python.
add_library(deaths MODULE programs/aborts.cc programs/exits.cc programs/faults.cc
            programs/handlers.cc programs/hangs.cc programs/interruptions.cc
            programs/optimised.cc programs/stacks.cc)
target_link_options(deaths PRIVATE LINKER:-z,lazy)
set_source_files_properties(programs/optimised.cc PROPERTIES COMPILE_OPTIONS -O2)

add_executable(die programs/die.cc)
target_compile_definitions(die PRIVATE DEATHS_LIBRARY="$<TARGET_FILE:deaths>")
target_link_libraries(die PRIVATE ${CMAKE_DL_LIBS})

# Without a run path, the loader cannot find libstub.so.
add_library(stub SHARED programs/stub.cc)
add_executable(lacks_library programs/lacks_library.cc)
target_link_libraries(lacks_library PRIVATE stub)
set_target_properties(lacks_library PROPERTIES SKIP_BUILD_RPATH ON)

add_executable(leak_checked programs/leak_checked.cc)
target_link_options(leak_checked PRIVATE -fsanitize=leak)

add_executable(refuse_ptrace programs/refuse_ptrace.cc)
target_link_libraries(refuse_ptrace PRIVATE PkgConfig::libseccomp)

foreach(name gtest_cuda gtest_deaths gtest_shapes)
  add_executable(${name} programs/${name}.cc)
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
endforeach()

if(TARGET MPI::MPI_C)
  add_executable(gtest_mpi programs/gtest_mpi.cc)
  target_compile_definitions(gtest_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(gtest_mpi PRIVATE GTest::gtest MPI::MPI_C)
endif()

# GoogleTest's own samples. The first eight share a binary; the others have their own main().
set(samples /usr/src/googletest/googletest/samples)
if(EXISTS ${samples})
  file(GLOB sources ${samples}/sample[1-8].cc ${samples}/sample[1-8]_unittest.cc)
  add_executable(gtest_samples ${sources})
  add_executable(gtest_sample9 ${samples}/sample9_unittest.cc)
  add_executable(gtest_sample10 ${samples}/sample10_unittest.cc)
  foreach(name gtest_samples gtest_sample9 gtest_sample10)
    target_compile_options(${name} PRIVATE -g0 -w)
    target_link_libraries(${name} PRIVATE GTest::gtest_main)
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
endif()
