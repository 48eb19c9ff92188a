freshet_library(http
  SOURCES client.cpp connection.cpp download.cpp gzip.cpp link.cpp lookup.cpp message.cpp
          reply_parser.cpp request.cpp secret.cpp sigv4.cpp tls.cpp url.cpp
  API auth.hpp client.hpp message.hpp options.hpp request.hpp secret.hpp url.hpp
  PUBLIC freshet::topology
  PRIVATE Boost::url OpenSSL::SSL ZLIB::ZLIB)
target_compile_definitions(freshet_http PRIVATE ZLIB_CONST)
