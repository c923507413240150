rankwatch_layer(waiver USES rankwatch_proto rankwatch_framework rankwatch_text fmt::fmt PkgConfig::re2)
