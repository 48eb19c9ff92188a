freshet_test(sql_sync
  SOURCES keys_test.cpp parts_test.cpp polling_test.cpp
  LINK freshet::sql_sync freshet::runtime freshet::test_databases)
