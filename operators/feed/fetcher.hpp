#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include <freshet/operators/feed/feed_options.hpp>
#include <freshet/operators/file/bytes/window.hpp>
#include <freshet/operators/http/download.hpp>

namespace freshet::feed {

/// Gets a feed's pages. It is the one place that follows redirects, that waits when the server asks
/// for it, and that decides who is shown the credentials.
///
/// It throws `Failure`, and `file::Interrupted` after a stop.
class Fetcher {
 public:
  /// Is told why it waits, and with empty text that it no longer does.
  using OnWaiting = std::function<void(std::string)>;

  struct Page {
    Url url;  ///< After any redirects.
    HttpResponse head;
  };

  /// `options` must outlive it.
  Fetcher(const FeedOptions& options, OnWaiting on_waiting, std::stop_token stop);

  [[nodiscard]] const Url& home() const { return home_; }
  /// Returns once the server has agreed to send the page.
  Page open(const Url& url);
  /// The text of the page that was opened last, inflated and in UTF-8. It borrows the fetcher.
  file::Window text();
  /// Where `link` leads from `base`, if that may be asked.
  [[nodiscard]] Url follow(const Url& base, std::string_view link) const;

 private:
  Page open_redirected(Url url);
  HttpResponse ask(const Url& url);
  void pause(std::chrono::milliseconds time, int status);
  void require_success(const Page& page) const;

  const FeedOptions& options_;
  OnWaiting on_waiting_;
  std::stop_token stop_;
  Url home_;
  http::Download own_;
  std::optional<http::Download> foreign_;
  http::Download* current_ = &own_;
};

}  // namespace freshet::feed
