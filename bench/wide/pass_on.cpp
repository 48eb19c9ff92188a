// The least that a multilang bolt can do: it emits each tuple again, and acks it.

#include <iostream>
#include <string>

#include <unistd.h>

#include "tuple_message.hpp"

int main() {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  std::string line;
  while (std::getline(std::cin, line) && line != "end") {
  }
  std::cout << R"({"pid":)" << ::getpid() << "}\nend\n" << std::flush;

  while (std::getline(std::cin, line)) {
    if (line == "end") {
      if (std::cin.rdbuf()->in_avail() <= 0) std::cout.flush();
    } else if (const TupleMessage tuple{line}; tuple.values.empty()) {
      std::cout << R"({"command":"sync"})" << "\nend\n";
    } else {
      std::cout << R"({"command":"emit","need_task_ids":false,"anchors":[)" << tuple.id
                << R"(],"tuple":[)" << tuple.values << "]}\nend\n"
                << R"({"command":"ack","id":)" << tuple.id << "}\nend\n";
    }
  }
}
