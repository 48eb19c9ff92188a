target_sources(freshet_elasticsearch PRIVATE
  batch.cpp pacer.cpp pump.cpp pump_driver.cpp verdict.cpp)
set_property(GLOBAL APPEND PROPERTY FRESHET_API_HEADERS
  operators/elasticsearch/pump/pump_options.hpp)
