freshet_test(feed
  SOURCES feed_spout_test.cpp reply_test.cpp rivers_test.cpp
  LINK freshet::feed freshet::file freshet::runtime freshet::schedule freshet::test_nginx)
freshet_expose(feed_test PRIVATE tests/operators)
