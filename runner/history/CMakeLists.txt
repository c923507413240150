rankwatch_layer(history USES rankwatch_proto rankwatch_text fmt::fmt)
