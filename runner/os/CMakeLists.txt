rankwatch_layer(os USES fmt::fmt)
