find_package(GTest REQUIRED)

# One binary a layer, of the files in unit/<layer>/.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true unit/*)
foreach(folder ${folders})
  cmake_path(GET folder FILENAME layer)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_link_libraries(${layer}_test PRIVATE rankwatch_${layer} GTest::gmock GTest::gtest_main)
    target_compile_options(${layer}_test PRIVATE -O0)
    set_target_properties(${layer}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${layer} COMMAND ${layer}_test)
  endif()
endforeach()

add_library(nvml_stand_in SHARED unit/probe/nvml_stand_in/nvml_stand_in.cc)
set_target_properties(nvml_stand_in PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml_stand_in)
find_path(NVML_HEADER_FOLDER nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NVML_HEADER_FOLDER)
  target_include_directories(nvml_stand_in SYSTEM PRIVATE ${NVML_HEADER_FOLDER})
  target_compile_definitions(nvml_stand_in PRIVATE HAVE_NVML_HEADER)
endif()
add_dependencies(probe_test nvml_stand_in)
target_compile_definitions(probe_test PRIVATE NVML_STAND_IN="$<TARGET_FILE:nvml_stand_in>")

add_subdirectory(deaths)
