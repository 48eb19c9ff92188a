freshet_library(elasticsearch
  SOURCES es_config.cpp client/describe.cpp client/dialect.cpp client/es_client.cpp
          client/es_transport.cpp client/node_pool.cpp client/server_info.cpp client/sniff.cpp
          client/startup_check.cpp
  API es_config.hpp client/es_client.hpp client/es_transport.hpp client/server_info.hpp
  PUBLIC freshet::http freshet::topology)

freshet_add_folders(pump bulk query lookup percolate state fence rebuild)
