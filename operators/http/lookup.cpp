#include <freshet/operators/http/lookup.hpp>

#include <array>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <netdb.h>
#include <unistd.h>

namespace freshet::http {
namespace {

std::vector<std::string> ask_system(const std::string& host) {
  const auto check = [](int status) {
    if (status != 0) throw std::runtime_error{gai_strerror(status)};
  };
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  check(getaddrinfo(host.c_str(), nullptr, &hints, &first));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner{first, freeaddrinfo};

  std::vector<std::string> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    check(getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST));
    addresses.emplace_back(text.data());
  }
  return addresses;
}

}  // namespace

Lookup::Lookup(const std::string& host, const HttpOptions& options) {
  std::packaged_task<std::vector<std::string>(const std::string&)> task{
      options.resolver ? options.resolver : ask_system};
  addresses_ = task.get_future();

  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) throw std::system_error{errno, std::generic_category()};
  try {
    std::thread{[task = std::move(task), host, write_end = pipe[1]] mutable {
      task(host);
      close(write_end);
    }}.detach();
  } catch (...) {
    for (const int end : pipe) close(end);
    throw;
  }
  signal_ = pipe[0];
}

Lookup::~Lookup() {
  if (signal_ >= 0) close(signal_);
}

}  // namespace freshet::http
