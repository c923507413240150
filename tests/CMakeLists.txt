find_package(GTest REQUIRED)

# Where ./dev test unpacks requirements-vendor.txt.
set(VENDOR_FILES ${PROJECT_SOURCE_DIR}/.venv/vendor/nvidia)

# One binary a layer, of the files in and below unit/<layer>/. `./dev test` builds them only with
# the `sanitize` preset.
add_custom_target(unit_tests)
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true unit/*)
foreach(folder ${folders})
  cmake_path(GET folder FILENAME layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(sources)
    add_executable(${layer}_test EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${layer}_test PRIVATE rankwatch_${layer} GTest::gmock GTest::gtest_main)
    rankwatch_unify(${layer}_test)
    target_compile_options(${layer}_test PRIVATE -O0)
    set_target_properties(${layer}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${layer} COMMAND ${layer}_test)
    add_dependencies(unit_tests ${layer}_test)
  endif()
endforeach()

# The verdict's properties are also tried on real journals, which it finds beside itself.
target_link_libraries(verdict_test PRIVATE rankwatch_journal)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/stored_runs ${CMAKE_CURRENT_BINARY_DIR}/stored_runs SYMBOLIC)

target_compile_definitions(witness_test PRIVATE RANKWATCH_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# Programs and libraries that the tests need.
rankwatch_add_folders(${CMAKE_CURRENT_SOURCE_DIR})
