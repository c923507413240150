rankwatch_layer(schedule USES rankwatch_proto fmt::fmt)
