freshet_library(sql_sync
  SOURCES check.cpp difference.cpp id_list.cpp source_query.cpp sql_spout.cpp verify.cpp
          compare/comparer.cpp compare/index_replica.cpp compare/inline_bolt.cpp
          compare/patience.cpp compare/same_json.cpp compare/survey.cpp
          compare/table_replica.cpp
          events/event_intake.cpp events/event_reader.cpp
          poll/lineage.cpp poll/poller.cpp poll/position.cpp poll/window.cpp
          read/batch.cpp read/ids.cpp read/keyed_query.cpp read/row_reader.cpp
          run/follower.cpp run/handoff.cpp run/job.cpp run/outlet.cpp run/writer.cpp
  API check.hpp difference.hpp id_list.hpp replica.hpp source_query.hpp sql_spout.hpp sync_options.hpp
      sync_mapper.hpp table_replica.hpp verify.hpp
  PUBLIC freshet::sql freshet::elasticsearch)
