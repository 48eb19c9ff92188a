set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/pump/pump_options.hpp)
