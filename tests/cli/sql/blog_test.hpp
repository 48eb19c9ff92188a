#pragma once

#include <format>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include <freshet/tests/cli/command_test.hpp>
#include <freshet/tests/operators/sql/test_database.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::testing {

/// Posts 1 to 20, of which the first two have a comment with a vote each, and their pipeline.
class BlogTest : public CommandTest, public ::testing::WithParamInterface<sql::Dialect> {
 protected:
  static constexpr std::string_view into_index = "{type: index, index: '${INDEX}'}";

  BlogTest() {
    database.run(std::format(R"(
      create table posts (id int primary key, title varchar(99), secret int, changed bigint);
      create table comments (id int primary key, post_id int, changed bigint);
      create table votes (id int primary key, comment_id int, changed bigint);
      insert into posts select n, 'first', 0, n from {};
      insert into comments values (10, 1, 1), (20, 2, 2);
      insert into votes values (100, 10, 1), (200, 20, 2))",
                             database.numbers(20)));
    write_pipeline();
  }

  /// `keys` are more lines for the source, and `transforms` for that list.
  void write_pipeline(std::string_view keys = {}, std::string_view transforms = {},
                      std::string_view sink = into_index) {
    folder.write("blog.yaml", std::format(R"(name: blog
parallelism: 2
elasticsearch: {{nodes: '${{ES_URL}}', checkpoint_index: '${{CHECKPOINTS}}'}}
source:
  type: sql
  database: ${{DATABASE_URL}}
  query: select id, title, changed from posts
  key: id
  every: 20ms
  {}
transforms:
  - type: join
    query: select post_id, id, changed from comments where post_id in (:keys) order by id
    key: id
    foreign_key: post_id
    into: comments
    table: comments
    {}
    joins:
      - {{query: 'select comment_id, id, changed from votes where comment_id in (:keys) order by id',
         key: id, foreign_key: comment_id, into: votes, column: id, table: votes, {}}}
  {}
sink: {}
)",
                                          keys, polls(keys), polls(keys), transforms, sink));
  }

  [[nodiscard]] ProcessOptions with_variables() const {
    ProcessOptions result = options;
    result.environment.insert({{"ES_URL", url},
                               {"INDEX", index},
                               {"CHECKPOINTS", checkpoints},
                               {"DATABASE_URL", database.url()}});
    return result;
  }
  [[nodiscard]] ChildProcess start(std::string_view subcommand, const Words& flags = {}) const {
    Words command{FRESHET_COMMAND, std::string{subcommand}, "blog.yaml"};
    command.append_range(flags);
    return ChildProcess{command, with_variables()};
  }
  [[nodiscard]] ProcessResult freshet(std::string_view subcommand, const Words& flags = {},
                                      std::string_view input = {}) const {
    ChildProcess child = start(subcommand, flags);
    child.write(input);
    child.close_input();
    return child.wait();
  }
  /// It must succeed. Returns how many documents it wrote or deleted.
  std::size_t run_once() const {  // NOLINT(*-nodiscard): most callers want only the run
    const ProcessResult result = freshet("run", {"--once", "--json"});
    EXPECT_THAT(result, EndsWithStatus(0));
    return count(result, "read");
  }

  /// Each post as "title, comment: vote vote, comment:", from the index.
  [[nodiscard]] Documents indexed() const {
    Documents posts = server.documents(index);
    for (auto& [id, post] : posts) {
      const Json document = Json::parse(post);
      post = document["title"].as_text();
      for (const JsonView comment : document["comments"].elements()) {
        post.append(", ").append(comment["id"].text()) += ':';
        for (const JsonView vote : comment["votes"].elements()) post.append(" ") += vote.text();
      }
    }
    return posts;
  }
  /// The same from the tables.
  [[nodiscard]] Documents expected() {
    Documents posts;
    std::string last_comment;
    for (const std::string& text : database.rows(
             "select p.id, title, c.id as c, v.id as v from posts p left join comments c on "
             "c.post_id = p.id left join votes v on v.comment_id = c.id order by 1, 3, 4")) {
      const Json row = Json::parse(text);
      std::string& post =
          posts.try_emplace(std::string{row["id"].text()}, row["title"].as_text()).first->second;
      if (!row["c"].is_null() && std::exchange(last_comment, row["c"].text()) != row["c"].text()) {
        post.append(", ").append(last_comment) += ':';
      }
      if (!row["v"].is_null()) post.append(" ") += row["v"].text();
    }
    return posts;
  }
  /// Waits for the index to exist, and then to equal the tables.
  [[nodiscard]] bool catches_up() {
    const Documents wanted = expected();
    return eventually([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds{30});
      return server.call("GET", "/" + index).status == 200 && indexed() == wanted;
    });
  }

  TestDatabase database{GetParam()};
  std::string checkpoints = server.unique_name();

 private:
  /// The joins have a change column if the source has.
  static std::string_view polls(std::string_view keys) {
    return keys.contains("changed_column") ? "changed_column: changed" : "";
  }
};

}  // namespace freshet::testing
