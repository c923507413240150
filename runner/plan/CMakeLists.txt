# yaml-cpp's target gained its namespace in 0.8.
rankwatch_layer(plan USES rankwatch_proto rankwatch_os rankwatch_schedule rankwatch_text rankwatch_waiver fmt::fmt PkgConfig::re2
                $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp> Boost::headers)
rankwatch_embed(rankwatch_plan ${PROJECT_SOURCE_DIR}/configs/log-patterns.yaml)
