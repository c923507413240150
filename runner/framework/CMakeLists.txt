rankwatch_layer(framework USES rankwatch_proto)
