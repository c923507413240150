rankwatch_layer(requirements USES rankwatch_proto rankwatch_framework rankwatch_text fmt::fmt PkgConfig::re2)
