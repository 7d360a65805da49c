find_package(pegtl 3 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

partita_sources(sources .)
partita_layer(grammar ${sources})
target_link_libraries(partita_grammar PUBLIC partita_runtime
  PRIVATE $<BUILD_INTERFACE:taocpp::pegtl> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
