rankwatch_layer(spawn USES rankwatch_proto rankwatch_journal rankwatch_os rankwatch_secret
                rankwatch_text spdlog::spdlog fmt::fmt PkgConfig::re2)
