#include <algorithm>
#include <format>
#include <new>

#include <zlib.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

class Gunzip final : public ByteSource {
 public:
  explicit Gunzip(Window compressed) : input_{std::move(compressed)} {
    constexpr int gzip_only = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, gzip_only) != Z_OK) throw std::bad_alloc{};
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

  std::size_t read(std::span<char> into) override {
    while (true) {
      if (status_ == Z_STREAM_END && !start_next_member()) return 0;
      if (const std::size_t size = inflate_some(into); size > 0) return size;
      if (status_ == Z_STREAM_END) continue;
      if (status_ != Z_OK && status_ != Z_BUF_ERROR) {
        throw FatalError{std::format("the gzip data is damaged ({}): fetch or make the file again",
                                     stream_.msg != nullptr ? stream_.msg : zError(status_))};
      }
      if (!input_.refill()) {
        throw FatalError{"the gzip data is cut short: fetch or make the file again"};
      }
    }
  }

 private:
  /// Tapes and some archivers pad the last member with zeros.
  bool start_next_member() {
    do {
      input_.consume(std::min(input_.unread().find_first_not_of('\0'), input_.unread().size()));
    } while (input_.unread().empty() && input_.refill());
    if (input_.unread().empty()) return false;
    status_ = inflateReset(&stream_);
    return true;
  }

  std::size_t inflate_some(std::span<char> into) {
    const std::string_view input = input_.unread();
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    status_ = inflate(&stream_, Z_NO_FLUSH);
    input_.consume(input.size() - stream_.avail_in);
    return into.size() - stream_.avail_out;
  }

  Window input_;
  z_stream stream_{};
  int status_ = Z_OK;
};

}  // namespace

std::unique_ptr<ByteSource> gunzip(Window compressed) {
  return std::make_unique<Gunzip>(std::move(compressed));
}

}  // namespace freshet::file
