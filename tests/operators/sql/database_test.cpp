#include <chrono>
#include <filesystem>
#include <format>
#include <thread>

#include <gmock/gmock.h>

#include <freshet/operators/sql/session.hpp>
#include <freshet/tests/operators/sql/test_database.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::json_rows;
using ::testing::Not;
using ::testing::ThrowsMessage;

DatabaseConfig at(std::string url) { return {.url = Secret::literal(std::move(url))}; }

class ConnectionTest : public testing::DatabaseTest {
 protected:
  [[nodiscard]] std::string endless_query() const {
    return database.pick("select pg_sleep(600)", "select sleep(600)",
                         "select count(*) from " + database.numbers(2'000'000'000));
  }

  std::unique_ptr<Connection> reader = connect(database.config());
};
INSTANTIATE_TEST_SUITE_P(On, ConnectionTest, testing::all_databases(),
                         ::testing::PrintToStringParamName());

TEST_P(ConnectionTest, BindsValuesAndLeavesStringsAndCommentsAlone) {
  const std::string hostile = "'); drop table t; -- \\' :name ? $1";
  database.run("create table t (name varchar(80)); insert into t values (:name)",
               Parameters{}.set("name", Datum::of(hostile)));
  EXPECT_THAT(
      json_rows(*reader, "select name, 'it''s :a' as b /* :c */ from t where name = :name -- :d",
                Parameters{}.set("name", Datum::of(hostile))),
      ElementsAre(R"({"name":"'); drop table t; -- \\' :name ? $1","b":"it's :a"})"));
}

TEST_P(ConnectionTest, ExpandsListsOfSimpleAndCompositeKeys) {
  database.run(
      "create table t (a int, b varchar(9), primary key (a, b));"
      "insert into t values (1, 'x'), (1, 'y'), (2, 'x'), (3, 'z')");
  EXPECT_THAT(json_rows(*reader, "select b from t where a in (:keys) order by b",
                        Parameters{}.set_list(
                            "keys", {{Datum::of(3)}, {Datum::of(2)}, {Datum::of(1LL << 40)}})),
              ElementsAre(R"({"b":"x"})", R"({"b":"z"})"));
  EXPECT_THAT(json_rows(*reader, "select a, b from t where (a, b) in (:keys) order by a",
                        Parameters{}.set_list("keys", {{Datum::of(1), Datum::of("y")},
                                                       {Datum::of(2), Datum::of("x")}})),
              ElementsAre(R"({"a":1,"b":"y"})", R"({"a":2,"b":"x"})"));
}

TEST_P(ConnectionTest, QuotesAnyIdentifier) {
  const std::string name = reader->quote("a\"b`c :d;");
  database.run(std::format("create table {0} ({0} int); insert into {0} values (1)", name));
  EXPECT_THAT(json_rows(*reader, std::format("select {0} from {0}", name)),
              ElementsAre(R"({"a\"b`c :d;":1})"));
  EXPECT_THROW(json_rows(*reader, std::format("select {} from {}", reader->quote("typo"), name)),
               ConfigError);
}

TEST_P(ConnectionTest, DescribesAQueryWithoutRunningIt) {
  database.run("create table t (id int, name text)");
  const Columns columns = reader->describe("select id, name from t order by id; -- all of them");
  ASSERT_EQ(columns.size(), 2);
  EXPECT_EQ(columns[0].type, Type::integer);
  EXPECT_EQ(columns[1].name, "name");
  EXPECT_EQ(reader->describe(endless_query()).size(), 1);
}

TEST_P(ConnectionTest, TellsMistakesFromBadValuesAndStaysUsable) {
  database.run("create table t (id int primary key); insert into t values (1)");
  EXPECT_THAT([&] { json_rows(*reader, "select nope from t"); },
              ThrowsMessage<ConfigError>(HasSubstr("nope")));
  EXPECT_THROW(json_rows(*reader, "selec 1"), ConfigError);
  EXPECT_THROW(json_rows(*reader, "select 1; select 2"), ConfigError);
  EXPECT_THROW(json_rows(*reader, "select :unset"), ConfigError);
  EXPECT_THROW(json_rows(*reader, database.pick("select $1::int", "select ?", "select ?")),
               ConfigError);
  EXPECT_THROW(database.run("insert into t values (1)"), BadRecord);
  EXPECT_EQ(json_rows(*reader, "select id from t"), database.rows("select id from t"));
}

TEST_P(ConnectionTest, AReaderCannotWrite) {
  database.run("create table t (id int)");
  EXPECT_THROW(reader->execute("insert into t values (1)"), ConfigError);
}

TEST_P(ConnectionTest, GoesOnAfterAResultThatWasLeftUnread) {
  EXPECT_TRUE(reader->query("select n from " + database.numbers(5000))->next());
  EXPECT_THAT(json_rows(*reader, "select 7 as n"), ElementsAre(R"({"n":7})"));
}

TEST_P(ConnectionTest, GivesTheClockInMicroseconds) {
  const auto now = [] { return std::chrono::system_clock::now().time_since_epoch() / 1us; };
  const std::int64_t before = now();
  const std::int64_t clock = reader->clock();
  EXPECT_THAT(clock, AllOf(::testing::Ge(before), ::testing::Le(now())));
}

TEST_P(ConnectionTest, AStopEndsAQuery) {
  std::stop_source stop;
  const auto connection = connect(database.config(), Access::read, stop.get_token());
  const std::jthread stopper{[&] {
    std::this_thread::sleep_for(100ms);
    stop.request_stop();
  }};
  EXPECT_THROW(json_rows(*connection, endless_query()), Cancelled);
}

TEST_P(ConnectionTest, ASessionRepeatsItsWorkAfterALostConnection) {
  database.run("create table t (id int); insert into t values (1)");
  std::vector<std::string> waits;
  Session session{database.config(), Access::read, {}, [&](std::string why) {
                    waits.push_back(std::move(why));
                  }};
  std::vector<std::string> rows;
  const auto read = [&](Connection& connection) {
    rows = json_rows(connection, "select id from t");
  };
  session.run(read);
  database.cut_connections();
  database.run("insert into t values (2)");
  session.run(read);
  EXPECT_EQ(rows.size(), 2);
  EXPECT_THAT(waits, ElementsAre(HasSubstr(database.name()), ""));
}

using ServerTest = ConnectionTest;
INSTANTIATE_TEST_SUITE_P(On, ServerTest, testing::database_servers(),
                         ::testing::PrintToStringParamName());

TEST_P(ServerTest, AResultThatIsCutShortNeverLooksWhole) {
  const std::string ca = testing::database_variable("FRESHET_TEST_DATABASE_CA");
  for (const std::string& settings :
       {std::string{"?sslmode=disable"}, "?sslmode=verify-full&sslrootcert=" + ca}) {
    const auto connection = connect(at(database.url() + settings));
    auto rows = connection->query("select n, repeat('x', 1000) as pad from " +
                                  database.numbers(100'000'000));
    ASSERT_TRUE(rows->next());
    std::jthread cutter{[&] { database.cut_connections(); }};
    EXPECT_THROW(while (rows->next()){}, Unavailable);
    cutter.join();
    rows.reset();
    EXPECT_THROW(json_rows(*connection, "select 1"), Unavailable);
  }
}

TEST_P(ServerTest, ASilentServerCountsAsLost) {
  DatabaseConfig config = database.config();
  config.timeout = 1s;
  EXPECT_THROW(json_rows(*connect(config), endless_query()), Unavailable);
}

TEST_P(ServerTest, KnowsWhenTheOldestOpenTransactionBegan) {
  database.run("create table t (id int); begin; insert into t values (1)");
  const std::int64_t open = reader->clock();
  EXPECT_TRUE(testing::eventually([&] { return reader->oldest_transaction().has_value(); }));
  EXPECT_LT(reader->oldest_transaction().value_or(open - 1), open);
  database.run("commit");
  EXPECT_TRUE(testing::eventually([&] { return reader->oldest_transaction() > open; }));
}

TEST_P(ServerTest, AUserWhoCannotSeeOtherTransactionsIsToldNothing) {
  const std::string& user = database.name();
  database.run(database.pick(
      std::format("create user {} password 'p@/?'", user),
      std::format("create user {0} identified by 'p@/?'; grant select on {0}.* to {0}", user), ""));
  const std::string& url = database.url();
  const std::string place = url.substr(url.find('@'));
  const std::string scheme = url.substr(0, url.find("//") + 2);
  EXPECT_EQ(connect(at(scheme + user + ":p%40%2F%3F" + place))->oldest_transaction(), std::nullopt);
  EXPECT_GT(connect({.url = Secret::literal(scheme + user + ":old" + place),
                     .password = Secret::literal("p@/?")})
                ->clock(),
            0);
  database.run("drop user " + user);
}

TEST_P(ServerTest, RefusedCredentialsAreAMistakeThatShowsNoPassword) {
  DatabaseConfig config = database.config();
  config.password = Secret::literal("hunter2");
  EXPECT_THAT([&] { connect(config); },
              ThrowsMessage<ConfigError>(AllOf(HasSubstr("freshet"), Not(HasSubstr("hunter2")))));
  EXPECT_THROW(connect(at(database.url() + "_typo")), ConfigError);
}

TEST_P(ServerTest, AServerThatWasNeverReachedEndsTheRun) {
  const testing::ReservedPort closed;
  const auto config =
      at(database.pick("postgresql", "mysql", "") + "://me:hunter2@" + closed.address() + "/x");
  EXPECT_THROW(connect(config), Unavailable);
  EXPECT_THAT(
      [&] { (Session{config, Access::read, {}}.run([](Connection&) {})); },
      ThrowsMessage<FatalError>(AllOf(HasSubstr(closed.address()), Not(HasSubstr("hunter2")))));
}

TEST_P(ServerTest, VerifiesTheCertificateAndItsName) {
  const std::string verified = database.url() + "?sslmode=verify-full";
  std::string trusted =
      verified + "&sslrootcert=" + testing::database_variable("FRESHET_TEST_DATABASE_CA");
  EXPECT_THAT(
      json_rows(*connect(at(trusted)),
                database.pick("select version from pg_stat_ssl where pid = pg_backend_pid()",
                              "show session status like 'ssl_version'", "")),
      ElementsAre(HasSubstr("TLSv1")));
  EXPECT_THROW(connect(at(verified)), ConfigError);
  // The same address, by a name that the certificate lacks.
  trusted.replace(trusted.find("127.0.0.1"), 9, database.pick("other.invalid", "127.1", ""));
  trusted += database.pick("&hostaddr=127.0.0.1", "", "");
  EXPECT_THROW(connect(at(trusted)), ConfigError);
}

TEST_P(ServerTest, VerifiesAServerThatMayBeOnAnotherHostUnlessToldNotTo) {
  // This spelling reaches loopback, but is not known to.
  std::string url = database.url();
  url.replace(url.find("127.0.0.1"), 9, "127.1");
  EXPECT_THAT([&] { connect(at(url)); },
              ::testing::ThrowsMessage<ConfigError>(HasSubstr("sslrootcert=FILE")));
  EXPECT_NO_THROW(connect(at(url + "?sslmode=disable")));
  if (GetParam() ==
      Dialect::postgresql) {  // whose client takes that spelling for the certificate's
    EXPECT_NO_THROW(connect(
        at(url + "?sslrootcert=" + testing::database_variable("FRESHET_TEST_DATABASE_CA"))));
  }
}

TEST(MysqlTest, TheServerCannotAskForLocalFiles) {
  testing::TestDatabase database{Dialect::mysql};
  testing::TempDir folder;
  database.run("create table t (line text)");
  EXPECT_ANY_THROW(database.run(std::format("load data local infile '{}' into table t",
                                            folder.write("file", "x\n").string())));
  EXPECT_THAT(database.rows("select * from t"), ElementsAre());
}

TEST(SqliteTest, AMisspelledFileIsNotCreated) {
  const testing::TempDir folder;
  for (const Access access : {Access::read, Access::write}) {
    EXPECT_THAT([&] { connect(at("sqlite:" + (folder / "typo.db").string()), access); },
                ThrowsMessage<ConfigError>(HasSubstr((folder / "typo.db").string())));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(AddressTest, ShowsNoPartOfAPassword) {
  EXPECT_EQ(at("postgres://me:hunter2@db:5432/shop?password=hunter2").display(),
            "postgresql://db:5432/shop");
  for (const char* const url :
       {"postgresql://me:a@hunter2@db/shop", "mysql://me:12/hunter2@db/shop",
        "mysql://me:hunter2/shop", "host=db password=hunter2",
        "postgresql://db/shop?password=a@hunter2"}) {
    EXPECT_THAT([&] { return at(url).display(); },
                ThrowsMessage<ConfigError>(Not(HasSubstr("hunter2"))))
        << url;
  }
}

}  // namespace
}  // namespace freshet::sql
