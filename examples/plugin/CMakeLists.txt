# A plugin needs Partita's headers and none of its libraries.
add_library(numeric_keys MODULE numeric_keys.cpp)
target_include_directories(numeric_keys PRIVATE
  $<TARGET_PROPERTY:partita::dataset,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_features(numeric_keys PRIVATE cxx_std_20)
set_target_properties(numeric_keys PROPERTIES PREFIX "")
