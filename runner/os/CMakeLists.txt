rankwatch_layer(os USES PkgConfig::libdw fmt::fmt)
