freshet_connector(feed SOURCES feed_source.cpp river_jobs.cpp rivers_source.cpp LINK freshet::feed)
