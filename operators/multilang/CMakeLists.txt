freshet_library(multilang
  SOURCES shell_bolt.cpp shell_options.cpp shell_spout.cpp
          protocol/channel.cpp protocol/handshake.cpp protocol/messages.cpp protocol/splitter.cpp
          protocol/values.cpp
          shell/child.cpp shell/docket.cpp shell/process.cpp shell/surroundings.cpp
  API shell_bolt.hpp shell_options.hpp shell_spout.hpp
  PUBLIC freshet::topology)
