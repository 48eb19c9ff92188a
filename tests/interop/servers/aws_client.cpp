// Sends signed requests for check_signatures.py, and fails unless each is answered with success.
// Arguments: URL SERVICE plain|gzip, then METHOD TARGET BODY for each request.

#include <exception>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/client/es_client.hpp>

int main(int argc, char** argv) try {
  using namespace freshet;
  const std::vector<std::string> words(argv, std::next(argv, argc));
  EsConfig config{words.at(1)};
  config.options.auth = AwsAuth{.region = "eu-west-1", .service = words.at(2)};
  config.options.http.gzip = words.at(3) == "gzip";
  EsClient client{config};
  for (std::size_t at = 4; at < words.size(); at += 3) {
    const EsResult result =
        client.call({.method = words[at] == "GET" ? HttpMethod::get : HttpMethod::post,
                     .path = words.at(at + 1),
                     .body = std::make_shared<const std::string>(words.at(at + 2))});
    if (result && result->ok()) continue;
    std::cerr << words[at + 1] << ": " << (result ? describe(*result) : result.error().message)
              << '\n';
    return 1;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
