freshet_library(scalars
  SOURCES column_type.cpp date_reader.cpp instant.cpp iso_time.cpp locale.cpp
          number_reader.cpp typed_reader.cpp
  API column_type.hpp readers.hpp typed_reader.hpp
  PUBLIC freshet::topology
  PRIVATE ICU::i18n ICU::uc)
