file(GLOB sources CONFIGURE_DEPENDS *.cpp)
partita_layer(jit ${sources})
target_link_libraries(partita_jit PUBLIC partita_evaluate PRIVATE ${CMAKE_DL_LIBS})
add_library(partita::jit ALIAS partita_jit)
