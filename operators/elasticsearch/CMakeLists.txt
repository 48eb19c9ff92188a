freshet_library(elasticsearch
  SOURCES client/es_transport.cpp
  API es_config.hpp client/es_client.hpp client/es_transport.hpp client/server_info.hpp
  PUBLIC freshet::http freshet::topology)

freshet_add_folders(pump bulk)
