#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include <freshet/operators/file/bytes/window.hpp>

/// The layers between a file and its text. They throw `FatalError` for what cannot be read, and
/// leave it to the caller to say where.
namespace freshet::file {

/// Thrown by a read after a stop was requested.
struct Interrupted : std::exception {};

/// Reads `path`, or standard input for `-`, and keeps `bytes_read` up to date.
std::unique_ptr<ByteSource> read_bytes(const std::filesystem::path& path, std::stop_token stop,
                                       std::uint64_t& bytes_read);

/// Inflates any number of gzip members.
std::unique_ptr<ByteSource> gunzip(Window compressed);

/// Whether `encoding` needs `decode`. Throws `ConfigError` if there is none of that name.
bool differs_from_utf8(const std::string& encoding);
/// Converts to UTF-8, and never replaces bytes that do not fit.
std::unique_ptr<ByteSource> decode(Window encoded, const std::string& encoding);

/// Adds the layers that the first bytes and `encoding` call for, and drops a byte-order mark.
/// Throws `ConfigError` for a workbook, or another kind of file that is known not to be text.
Window open_text(std::unique_ptr<ByteSource> bytes, const std::string& encoding);

}  // namespace freshet::file
