#include <array>
#include <cerrno>
#include <format>
#include <functional>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

[[noreturn]] void fail() {
  throw FatalError{std::format("cannot read it: {}", std::generic_category().message(errno))};
}

class Descriptor {
 public:
  explicit Descriptor(int opened) : number_{opened} {
    if (opened < 0) fail();
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

class DescriptorSource final : public ByteSource {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for its writer, out of reach of a stop.
  DescriptorSource(const std::filesystem::path& path, std::stop_token stop,
                   std::uint64_t& bytes_read)
      : input_{path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)},
        on_stop_{std::move(stop), [this] { ::eventfd_write(stopped_.number(), 1); }},
        bytes_read_{bytes_read} {}

  std::size_t read(std::span<char> into) override {
    while (true) {
      std::array events{pollfd{.fd = stopped_.number(), .events = POLLIN},
                        pollfd{.fd = input_.number(), .events = POLLIN}};
      if (::poll(events.data(), events.size(), -1) > 0) {
        if (events[0].revents != 0) throw Interrupted{};
        if (const ssize_t size = ::read(input_.number(), into.data(), into.size()); size >= 0) {
          bytes_read_ += static_cast<std::size_t>(size);
          return static_cast<std::size_t>(size);
        }
      }
      if (errno != EINTR && errno != EAGAIN) fail();
    }
  }

 private:
  Descriptor input_;
  Descriptor stopped_{::eventfd(0, EFD_CLOEXEC)};
  std::stop_callback<std::function<void()>> on_stop_;
  std::uint64_t& bytes_read_;
};

}  // namespace

std::unique_ptr<ByteSource> read_bytes(const std::filesystem::path& path, std::stop_token stop,
                                       std::uint64_t& bytes_read) {
  return std::make_unique<DescriptorSource>(path, std::move(stop), bytes_read);
}

}  // namespace freshet::file
