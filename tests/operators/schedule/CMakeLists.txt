freshet_test(schedule
  SOURCES schedule_test.cpp
  LINK freshet::schedule freshet::runtime freshet::test_support)
