rankwatch_layer(verdict USES rankwatch_proto rankwatch_framework rankwatch_stack rankwatch_text rankwatch_waiver
                Boost::headers PkgConfig::re2 fmt::fmt)
