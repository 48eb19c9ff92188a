#include <freshet/operators/http/gzip.hpp>

#include <algorithm>
#include <limits>
#include <memory>
#include <new>

#include <zlib.h>

#include <freshet/operators/http/make_room.hpp>

namespace freshet::http {
namespace {

constexpr int gzip_format = MAX_WBITS + 16;
constexpr int memory_level = 8;
constexpr uInt step_bytes = 64U << 10U;

/// Has `run` take what it can from `in` and add one step's worth to `out`. Returns zlib's status.
int step(z_stream& stream, int (*run)(z_streamp, int), int last_flush, std::string_view& in,
         std::string& out) {
  const std::size_t offered = std::min<std::size_t>(in.size(), std::numeric_limits<uInt>::max());
  const std::size_t filled = out.size();
  out.resize(filled + step_bytes);
  stream.next_in = reinterpret_cast<const Bytef*>(std::to_address(in.begin()));
  stream.next_out = reinterpret_cast<Bytef*>(&out[filled]);
  stream.avail_in = static_cast<uInt>(offered);
  stream.avail_out = step_bytes;
  const int status = run(&stream, offered == in.size() ? last_flush : Z_NO_FLUSH);
  in.remove_prefix(offered - stream.avail_in);
  out.resize(out.size() - stream.avail_out);
  return status;
}

}  // namespace

std::string gzip(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_format, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc{};
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> end{&stream, deflateEnd};
  std::string out;
  while (step(stream, deflate, Z_FINISH, bytes, out) != Z_STREAM_END) {
  }
  return out;
}

std::expected<std::string, GunzipError> gunzip(std::string_view bytes, std::size_t limit) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_format) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end{&stream, inflateEnd};
  std::string out;
  while (true) {
    make_room(out, step_bytes, limit);
    const int status = step(stream, inflate, Z_NO_FLUSH, bytes, out);
    if (out.size() > limit) return std::unexpected{GunzipError::too_large};
    if (status == Z_OK) continue;
    if (status != Z_STREAM_END) return std::unexpected{GunzipError::corrupt};
    if (bytes.empty()) return out;
    inflateReset(&stream);  // Another member follows.
  }
}

}  // namespace freshet::http
