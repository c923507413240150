rankwatch_layer(os USES PkgConfig::libdw spdlog::spdlog Boost::headers fmt::fmt)
# Process v2 is a compiled library since Boost 1.86.
target_link_libraries(rankwatch_os PRIVATE $<TARGET_NAME_IF_EXISTS:Boost::process>)
set_source_files_properties(process/subprocess.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
