file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(rankwatch ${sources})
target_link_libraries(rankwatch PRIVATE rankwatch_proto rankwatch_cluster rankwatch_exec rankwatch_framework
                      rankwatch_history rankwatch_journal rankwatch_os rankwatch_plan rankwatch_probe rankwatch_report
                      rankwatch_requirements rankwatch_run_folder rankwatch_secret rankwatch_spawn
                      rankwatch_text rankwatch_verdict rankwatch_waiver rankwatch_witness
                      CLI11::CLI11 fmt::fmt spdlog::spdlog)
rankwatch_unify(rankwatch)
set_source_files_properties(parsing/command_line.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(rankwatch PRIVATE RANKWATCH_VERSION="${PROJECT_VERSION}")
if(TARGET rankwatch_mpi)
  add_dependencies(rankwatch rankwatch_mpi)
endif()
