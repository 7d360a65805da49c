find_package(simdjson CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

partita_sources(sources .)
partita_layer(dataset ${sources})
target_link_libraries(partita_dataset
  PUBLIC partita_core partita_jit
  PRIVATE partita_compiler partita_arrow simdjson::simdjson Threads::Threads ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
