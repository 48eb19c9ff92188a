#include <freshet/operators/elasticsearch/es_rebuild.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/rebuild/index_definition.hpp>
#include <freshet/operators/elasticsearch/rebuild/rebuild_lock.hpp>
#include <freshet/operators/elasticsearch/rebuild/sealing.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {

using namespace elasticsearch;

namespace {

/// Running pipelines look at their alias several times in this.
constexpr std::chrono::seconds notice{2};

Admin admin_for(const EsConfig& cluster, const std::string& alias,
                const EsRebuildOptions& options) {
  return {cluster, std::format("the indices of {:?}", alias), options.stop};
}

/// Empty if there is none.
std::string only_live(const AliasState& state, const std::string& alias) {
  if (!state.readable()) {
    throw FatalError{std::format(
        "the server will not list the aliases of {0:?}: the account needs the manage privilege on "
        "{0}*",
        alias)};
  }
  const std::vector<std::string> live = state.live();
  if (live.size() <= 1) return live.empty() ? "" : live.front();
  throw ConfigError{std::format("the alias {:?} is on {} indices: leave it on one, or name another",
                                alias, live.size())};
}

void delete_index(const Admin& admin, const std::string& index) {
  admin.call({.method = HttpMethod::del, .path = path_of(index)}, {404});
  log::info("deleted the index {:?}", index);
}

/// Moves `alias` to `index`, which has the alias `role`, and with it all that searches may use.
void move_alias(const Admin& admin, const std::string& alias, const std::string& index,
                const std::string& role, Aliases moved) {
  const AliasState before{admin, alias};
  const std::string live = only_live(before, alias);
  const std::string previous = AliasState::previous_alias(alias);
  const bool guarded = admin.dialect().can_guard_alias_removal();
  AliasActions actions;
  actions.remove(index, role, guarded);
  for (const std::string& holder : before.holders_of(previous)) {
    if (holder != index) actions.remove(holder, previous);
  }
  moved.try_emplace(alias);
  for (const auto& [name, properties] : live.empty() ? Aliases{} : before.aliases_of(live)) {
    if (AliasState::is_private(name)) continue;
    moved[name] = properties;
    if (live != alias) actions.remove(live, name, guarded);
  }
  if (live == alias) {
    actions.remove_index(live);
  } else if (!live.empty()) {
    actions.add(live, previous);
  }
  for (const auto& [name, properties] : moved) actions.add(index, name, properties);

  const Admin::Reply reply = actions.apply(admin);
  if (AliasState{admin, alias}.live() != std::vector{index}) {
    throw FatalError{std::format("the alias {:?} did not move to {:?}: {}", alias, index,
                                 reply.ok() ? "another process changed it" : reply.summary)};
  }
  log::info("{:?} is now {:?}", alias, index);
}

}  // namespace

class EsRebuild::Work {
 public:
  Work(const EsConfig& cluster, std::string alias, EsRebuildOptions options)
      : alias_{std::move(alias)},
        options_{std::move(options)},
        admin_{admin_for(cluster, alias_, options_)},
        lock_{cluster, alias_, options_} {}
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  ~Work() {
    if (index_.empty()) return;
    try {
      discard(admin_.hurried({}), index_);
    } catch (const std::exception& error) {
      log::warn("{:?} is left for the next rebuild to delete: {}", index_, error.what());
    }
  }

  void begin() {
    const AliasState state{admin_, alias_};
    const std::string live = only_live(state, alias_);
    const Json definition = completed(options_.definition, fallback_definition(live));
    for (const std::string& index : state.holders_of(AliasState::pending_alias(alias_))) {
      if (state.is_own(index)) discard(admin_, index);
    }
    if (!live.empty() && state.generation(live) == state.by_name()) pin_writers(state, live);
    create(definition);
  }

  [[nodiscard]] const EsGeneration& target() const { return target_; }

  void invite(std::optional<std::string> position) {
    JsonObject note;
    note.add("index", index_);
    if (position) note.add("position", *position);
    lock_.post(Json{note});
  }

  void seal() {
    force_merge(admin_, index_);
    put_settings(admin_, index_, real_settings_);
    if (!await_health(admin_, index_, options_.health_deadline) && !options_.force) {
      throw FatalError{std::format(
          "{:?} did not become healthy: see GET /_cluster/allocation/explain, or add --force",
          index_)};
    }
    served_when_sealed_ = count_live();
  }

  void swap() {
    if (!served_when_sealed_) seal();
    elasticsearch::pause(writers_pinned_at_ - Clock::now(), admin_.stop());
    refuse_clash(only_live(AliasState{admin_, alias_}, alias_));
    compare_counts();
    lock_.confirm();
    move_alias(admin_, alias_, index_, AliasState::pending_alias(alias_), held_back_);
    index_.clear();
    try {
      const Admin admin = admin_.hurried({});
      const AliasState state{admin, alias_};
      for (const std::string& index : state.own_indices()) {
        // Any alias beside its write alias shows that it is in use.
        if (state.aliases_of(index).size() == 1) delete_index(admin, index);
      }
    } catch (const std::exception& error) {
      log::warn("an older index is left for the next rebuild to delete: {}", error.what());
    }
  }

 private:
  void refuse_clash(const std::string& live) const {
    if (live != alias_ || options_.replace_index) return;
    throw ConfigError{std::format(
        "{:?} is an index, so no alias can have its name: add --replace-index to have the swap "
        "delete it, which cannot be rolled back",
        alias_)};
  }

  [[nodiscard]] Json fallback_definition(const std::string& live) const {
    refuse_clash(live);
    if (!live.empty()) return definition_of(admin_, live);
    if (auto templated = templated_definition(admin_, alias_)) return *std::move(templated);
    throw ConfigError{std::format(
        "a template makes {:?} a data stream, which cannot be rebuilt: name another index",
        alias_)};
  }

  /// Writers go by the alias while the live index has no private one, and would follow the swap.
  void pin_writers(const AliasState& state, const std::string& live) {
    if (state.is_shared(live)) {
      throw ConfigError{std::format(
          "the alias {:?} has routing or a filter, so it is only a part of {:?}: rebuild under an "
          "alias for the whole index, which takes this one along",
          alias_, live)};
    }
    AliasActions{}.add(live, AliasState::write_alias(live)).apply(admin_);
    writers_pinned_at_ = Clock::now() + notice;
  }

  void create(JsonView definition) {
    index_ = AliasState::new_index_name(alias_);
    const Json none = Json::parse("{}");
    const Admin::Reply reply = put_index(
        admin_, index_, definition,
        {{AliasState::pending_alias(alias_), none}, {AliasState::write_alias(index_), none}});
    const AliasState state{admin_, alias_};
    if (!std::ranges::contains(state.own_indices(), index_)) {
      throw ConfigError{std::format("cannot create the index {:?}: {}", std::exchange(index_, {}),
                                    reply.summary)};
    }
    target_ = state.generation(index_);

    // A template may have given it aliases, through which searches would see it half built.
    AliasActions hide;
    for (const auto& [name, properties] : state.aliases_of(index_)) {
      if (AliasState::is_private(name)) continue;
      held_back_.emplace(name, properties);
      hide.remove(index_, name);
    }
    if (!hide.empty()) hide.apply(admin_);
    real_settings_ = tune_for_loading(admin_, index_);
    log::info("loading the new index {:?}", index_);
  }

  /// Zero if there is nothing to compare with.
  [[nodiscard]] std::uint64_t count_live() const {
    const std::string live = only_live(AliasState{admin_, alias_}, alias_);
    return live.empty() || options_.force ? 0 : count_documents(admin_, live);
  }

  void compare_counts() const {
    const std::uint64_t built = count_documents(admin_, index_);
    // The live index keeps changing, and the new one is as of some time between these two counts.
    const std::uint64_t served = std::min(served_when_sealed_.value_or(0), count_live());
    const double lacking = static_cast<double>(served) - static_cast<double>(built);
    if (lacking <= (options_.tolerance * static_cast<double>(served)) + 1e-6) return;
    throw FatalError{std::format(
        "the new index has {} documents and the live one {}, which is more than {:g}% fewer, so "
        "the live one stays: check the source, or add --force",
        built, served, options_.tolerance * 100)};
  }

  /// Without its pending alias, an index takes no more writers and no swap. One that had the swap
  /// after all, though no reply said so, stays.
  void discard(const Admin& admin, const std::string& index) const {
    AliasActions{}.remove(index, AliasState::pending_alias(alias_)).apply(admin);
    elasticsearch::pause(notice / 2, admin.stop());
    const AliasState state{admin, alias_};
    if (state.readable() && !std::ranges::contains(state.live(), index)) delete_index(admin, index);
  }

  std::string alias_;
  EsRebuildOptions options_;
  Admin admin_;
  RebuildLock lock_;
  std::string index_;  // while it is ours to delete
  EsGeneration target_;
  Aliases held_back_;
  Json real_settings_;
  std::optional<std::uint64_t> served_when_sealed_;
  Clock::time_point writers_pinned_at_;
};

EsRebuild::EsRebuild(const EsConfig& cluster, std::string alias, EsRebuildOptions options)
    : work_{std::make_unique<Work>(cluster, std::move(alias), std::move(options))} {
  work_->begin();
}

EsRebuild::~EsRebuild() = default;

const EsGeneration& EsRebuild::target() const { return work_->target(); }
void EsRebuild::invite(std::optional<std::string> position) { work_->invite(std::move(position)); }
void EsRebuild::seal() { work_->seal(); }
void EsRebuild::swap() { work_->swap(); }

EsRebuild::Invitation EsRebuild::await_invitation(const EsConfig& cluster, const std::string& alias,
                                                  const EsRebuildOptions& options) {
  const Admin admin = admin_for(cluster, alias, options);
  const Json note = RebuildLock::await_note(cluster, alias, options);
  const std::string index = note["index"].as_text();
  const AliasState state{admin, alias};
  if (!std::ranges::contains(state.holders_of(AliasState::pending_alias(alias)), index)) {
    throw FatalError{std::format("the rebuild of {:?} has ended already", alias)};
  }
  return {.target = state.generation(index),
          .position = note.find("position").transform(&JsonView::as_text)};
}

std::string EsRebuild::rollback(const EsConfig& cluster, const std::string& alias,
                                const EsRebuildOptions& options) {
  const Admin admin = admin_for(cluster, alias, options);
  RebuildLock lock{cluster, alias, options};
  const AliasState state{admin, alias};
  std::ignore = only_live(state, alias);
  const std::string role = AliasState::previous_alias(alias);
  const std::vector<std::string> previous = state.holders_of(role);
  if (previous.empty()) {
    throw FatalError{
        std::format("{:?} has no previous index to go back to: a rebuild leaves one", alias)};
  }
  lock.confirm();
  move_alias(admin, alias, previous.front(), role, {});
  return previous.front();
}

}  // namespace freshet
