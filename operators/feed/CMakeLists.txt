freshet_library(feed
  SOURCES cursor.cpp feed_keys.cpp feed_options.cpp feed_spout.cpp fetcher.cpp rivers_spout.cpp
          round.cpp
          reply/envelope.cpp reply/item_array.cpp reply/item_reader.cpp reply/value_scan.cpp
          rivers/definition.cpp rivers/listing.cpp rivers/schedule.cpp
  API feed_options.hpp feed_spout.hpp rivers_spout.hpp
  PUBLIC freshet::elasticsearch freshet::http freshet::topology
  PRIVATE freshet::file)
target_link_libraries(freshet_feed PRIVATE rapidjson::headers)
