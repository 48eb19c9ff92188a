freshet_library(scalars
  SOURCES column_type.cpp date_reader.cpp instant.cpp iso_time.cpp locale.cpp
          number_reader.cpp typed_reader.cpp
  API column_type.hpp
  PUBLIC freshet::topology
  PRIVATE ICU::i18n ICU::uc)
