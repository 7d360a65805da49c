# partita_embed(<target> <name> SCHEMA <file> [STRATEGY <file>] [FILTER <text>]
#               [BUSINESS_DATE_COLUMN <column>] [EXECUTION_TIME_COLUMN <column>]
#               [FUNCTIONS <name>:<version>:<argument type>:<result type>...])
#
# Compiles a program while <target> is built, so that a bad one fails the build. The target can
# include "<name>.ptc.hpp", which defines the artifact as `std::string_view partita::embedded::<name>`.
function(partita_embed target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg ""
    "SCHEMA;STRATEGY;FILTER;BUSINESS_DATE_COLUMN;EXECUTION_TIME_COLUMN" FUNCTIONS)
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "partita_embed: the name \"${name}\" is not a C++ identifier")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "partita_embed: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SCHEMA)
    message(FATAL_ERROR "partita_embed: SCHEMA is required")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/partita_embedded/${target}")
  set(header "${folder}/${name}.ptc.hpp")
  # A filter is full of what build tools and shells would expand, so it travels in a file.
  set(filter "${folder}/${name}.filter")
  file(CONFIGURE OUTPUT "${filter}" CONTENT "@arg_FILTER@" @ONLY)
  file(REAL_PATH "${arg_SCHEMA}" schema)
  set(strategy "")
  if(DEFINED arg_STRATEGY)
    file(REAL_PATH "${arg_STRATEGY}" strategy)
  endif()
  list(TRANSFORM arg_FUNCTIONS PREPEND "function=")

  add_custom_command(OUTPUT "${header}"
    COMMAND partita::embed "name=${name}" "header=${header}" "schema=${schema}"
      "strategy=${strategy}" "filter=${filter}" "business-date-column=${arg_BUSINESS_DATE_COLUMN}"
      "execution-time-column=${arg_EXECUTION_TIME_COLUMN}" ${arg_FUNCTIONS}
    DEPENDS partita::embed "${schema}" ${strategy} "${filter}"
    COMMENT "Compiling the Partita program ${name}" VERBATIM)
  target_sources(${target} PRIVATE "${header}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
