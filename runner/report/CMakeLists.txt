rankwatch_layer(report USES rankwatch_proto rankwatch_text fmt::fmt PkgConfig::re2 pugixml::pugixml)
