rankwatch_layer(probe USES ${CMAKE_DL_LIBS})
