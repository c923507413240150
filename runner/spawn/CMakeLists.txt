rankwatch_layer(spawn USES rankwatch_proto rankwatch_journal rankwatch_os rankwatch_secret
                rankwatch_text Boost::headers fmt::fmt PkgConfig::re2)
# Process v2 is a compiled library since Boost 1.86.
target_link_libraries(rankwatch_spawn PRIVATE $<TARGET_NAME_IF_EXISTS:Boost::process>)
set_source_files_properties(witness_process.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
