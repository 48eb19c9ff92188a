#include <freshet/operators/elasticsearch/percolate/percolate_batch.hpp>

#include <algorithm>
#include <format>
#include <map>
#include <string_view>
#include <tuple>

namespace freshet::elasticsearch {
namespace {

using Kind = SearchFailure::Kind;

/// A failed search is cut into this many.
constexpr std::size_t parts = 8;
/// Pages overlap, so a smaller one could not advance.
constexpr std::size_t smallest_page = 2;

std::shared_ptr<const std::string> reason_for(const Percolation& asked, std::string_view cause) {
  return std::make_shared<const std::string>(
      std::format(R"(percolating in index "{}": {})", asked.index, cause));
}

void put_in_order(std::vector<const Hit*>& matches) {
  const auto name = [](const Hit* hit) { return std::tie(hit->index, hit->id); };
  std::ranges::sort(matches, {}, name);
  matches.erase(std::ranges::unique(matches, {}, name).begin(), matches.end());
}

}  // namespace

Verdict judge_index_failure(Kind kind) {
  if (kind == Kind::transient || kind == Kind::server_error) return Verdict::retry;
  return kind == Kind::missing || kind == Kind::unavailable ? Verdict::blocked : Verdict::mistake;
}

void PercolateBatch::group(std::span<const Item> sent) {
  searches_.clear();
  std::map<std::tuple<std::string_view, Page, std::size_t, bool>, std::size_t> latest;
  for (std::size_t at = 0; at < sent.size(); ++at) {
    const auto& asked = question<Percolation>(sent[at]);
    auto [search, is_new] =
        latest.try_emplace({asked.index, asked.page, asked.search_size, asked.doubted});
    if (is_new || searches_[search->second].members.size() == asked.search_size) {
      search->second = searches_.size();
      searches_.emplace_back();
    }
    searches_[search->second].members.push_back(at);
  }
}

std::shared_ptr<const std::string> PercolateBatch::body_of(std::span<const Item> sent) {
  group(sent);
  const auto body = std::make_shared<std::string>();
  std::string controls;
  std::map<std::string_view, std::size_t> control_of;
  std::vector<std::string_view> documents;
  for (Search& search : searches_) {
    const auto& first = question<Percolation>(sent[search.members.front()]);
    documents.clear();
    for (const std::size_t member : search.members) documents.push_back(text(sent[member]));
    writer_.append(*body, first.index, first.page, documents);
    if (!first.doubted) continue;
    const auto [control, is_new] =
        control_of.try_emplace(first.index, searches_.size() + control_of.size());
    if (is_new) writer_.append_control(controls, first.index);
    search.control = control->second;
  }
  searches_.resize(searches_.size() + control_of.size());
  *body += controls;
  return body;
}

std::expected<void, std::string> PercolateBatch::read(const HttpResponse& response,
                                                      std::span<Item> sent, Attempt /*attempt*/) {
  std::vector<std::size_t> sizes;
  sizes.reserve(searches_.size());
  for (const Search& search : searches_) sizes.push_back(search.members.size());
  const auto outcomes = reader_.read(response.body, sizes);
  if (!outcomes) return std::unexpected{outcomes.error()};

  for (std::size_t at = 0; at < searches_.size() && !searches_[at].members.empty(); ++at) {
    const Search& search = searches_[at];
    if (const SearchOutcome& outcome = (*outcomes)[at]) {
      for (std::size_t slot = 0; slot < search.members.size(); ++slot) {
        take_page(sent[search.members[slot]], *outcome, slot);
      }
    } else {
      take_failure(search, sent, outcome.error(),
                   search.control ? &(*outcomes)[*search.control] : nullptr);
    }
  }
  return {};
}

void PercolateBatch::take_page(Item& item, const SearchResult& result, std::size_t slot) {
  auto& asked = question<Percolation>(item);
  if (result.next_page && *result.next_page <= asked.page.from) {
    item.verdict = Verdict::mistake;
    item.reason = reason_for(
        asked, std::format("a page of {} matches is too small for its number of shards: raise "
                           "page_size or max_reply_bytes",
                           asked.page.size));
    return;
  }
  const std::vector<const Hit*>& matches = result.matches[slot];
  const std::size_t share_of_hits = result.hit_bytes / result.matches.size();
  if (!admit(item, (matches.size() * sizeof(void*)) + share_of_hits)) return;
  if (!matches.empty()) {
    asked.matches.append_range(matches);
    asked.pages.push_back(result.hits);
  }
  if (result.next_page) {
    asked.page.from = *result.next_page;
    item.verdict = Verdict::more;
    return;
  }
  put_in_order(asked.matches);
  answer(item);
}

void PercolateBatch::take_failure(const Search& search, std::span<Item> sent,
                                  const SearchFailure& failure, const SearchOutcome* control) {
  const bool control_failed = control != nullptr && !control->has_value();
  const SearchFailure& cause = control_failed ? control->error() : failure;
  const bool refused = cause.kind == Kind::unparsable || cause.kind == Kind::bad_request;
  const bool doubtful = !control_failed && (refused || cause.kind == Kind::server_error);

  Verdict verdict = judge_index_failure(cause.kind);
  if (doubtful && refused) {
    // A stored query that fails on every document is not the fault of each.
    const Verdict alone = cause.kind == Kind::unparsable ? Verdict::reject : Verdict::suspect;
    verdict = control != nullptr && search.members.size() == 1 ? alone : Verdict::more;
  }
  const auto reason = reason_for(question<Percolation>(sent[search.members.front()]), cause.reason);
  for (const std::size_t member : search.members) {
    Item& item = sent[member];
    item.verdict = verdict;
    item.reason = reason;
    if (!doubtful) continue;
    question<Percolation>(item).doubted = true;
    question<Percolation>(item).search_size = (search.members.size() + parts - 1) / parts;
  }
}

/// A document is not at fault for having many matches.
Verdict PercolateBatch::judge_oversized(const Item& item) {
  Page& page = question<Percolation>(item).page;
  if (page.size <= smallest_page) return Verdict::blocked;
  page.size = std::max(page.size / 2, smallest_page);
  return Verdict::more;
}

}  // namespace freshet::elasticsearch
