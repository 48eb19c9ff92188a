#include <freshet/cli/pipeline/pipeline.hpp>

#include <algorithm>
#include <cerrno>
#include <format>
#include <fstream>
#include <iostream>
#include <ranges>
#include <system_error>
#include <utility>

#include <freshet/cli/pipeline/common_keys.hpp>
#include <freshet/cli/pipeline/variables.hpp>
#include <freshet/topology/spelling.hpp>

namespace freshet::cli {
namespace {

namespace fs = std::filesystem;
using Member = YamlNode::Member;

constexpr std::size_t max_transforms = 64;

std::string read_text(const fs::path& path, std::string_view name) {
  if (name.contains("://")) {
    throw ConfigError{"a URL is given as the pipeline: pipe its download into -"};
  }
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& input = path == "-" ? std::cin : file;
  std::string text(max_yaml_bytes + 1, '\0');
  if (!input || input.read(text.data(), std::ssize(text)).bad()) {
    throw ConfigError{std::format("{}: cannot read the pipeline: {}", name,
                                  std::generic_category().message(errno))};
  }
  text.resize(static_cast<std::size_t>(input.gcount()));
  if (text.size() > max_yaml_bytes) {
    throw ConfigError{std::format(
        "{} is larger than the 1 MiB that a pipeline may have: to index records, use freshet load",
        name)};
  }
  return text;
}

template <class Role>
std::string read_type(const SettingsReader& reader, const Member& block,
                      const Registry::Types<Role>& types) {
  reader.require_map(block);
  const auto names = types | std::views::keys | std::ranges::to<std::vector>();
  const Member* const member = block.value->find("type");
  if (member == nullptr) {
    for (const Member& other : block.value->members) {
      if (!nearest_spelling(other.key, std::vector<std::string>{"type"})) continue;
      reader.fail(other.line, std::format(R"({} has no type: did you mean "type" for {:?}?)",
                                          block.key, other.key));
    }
    reader.fail(block.line, std::format(R"({} needs the key "type": {})", block.key,
                                        spelling_advice({}, names)));
  }
  std::string type;
  reader.at(member->line, "type", [&] { type = expand_variables(member->value->text); });
  if (types.contains(type)) return type;
  reader.fail(member->line, std::format("there is no {} of type {:.60?}: {}", block.key,
                                        member->value->text, spelling_advice(type, names)));
}

template <class Role>
Pipeline::Entry<Role> read_step(SettingsReader& reader, const Member& block,
                                const Registry::Types<Role>& types) {
  Pipeline::Entry<Role> entry{
      .type = read_type(reader, block, types), .component = block.key, .line = block.line};
  std::unique_ptr<Role> step = types.at(entry.type)();
  Options options;
  declare_step(options, *step, entry.worker);
  reader.read({.key = std::format("the {} {}", entry.type, block.key),
               .line = block.line,
               .value = block.value},
              options, {"type"});
  reader.at(entry.line, entry.type, [&] { step->validate(); });
  entry.step = std::move(step);
  return entry;
}

void read_cluster(Pipeline& pipeline, const Member* block, const CommonKeys& keys) {
  const ConnectionFlags& connection = keys.connection;
  if (block != nullptr) {
    pipeline.reader.read(*block, keys.cluster);
    pipeline.checkpoint_index = keys.checkpoint_index;
    pipeline.cluster_line = block->line;
    pipeline.names_cluster = true;
    if (block->value->find("nodes") != nullptr && connection.urls.empty()) {
      pipeline.reader.fail(block->value->find("nodes")->line, "nodes: the list is empty");
    }
  }
  pipeline.reader.at(pipeline.cluster_line, "elasticsearch",
                     [&] { pipeline.cluster = connection.config(); });
}

void read_transforms(Pipeline& pipeline, const Member* block, const Registry& registry) {
  if (block == nullptr || block->value->kind == YamlNode::Kind::null) return;
  const bool is_list = block->value->kind == YamlNode::Kind::list;
  const auto nodes = is_list ? block->value->elements : std::vector{block->value};
  if (nodes.size() > max_transforms) {
    pipeline.reader.fail(block->line,
                         std::format("a pipeline has at most {} transforms", max_transforms));
  }
  for (const YamlNode::Pointer& node : nodes) {
    auto entry = read_step(pipeline.reader, {.key = "transform", .line = node->line, .value = node},
                           registry.transforms);
    entry.component = std::format("{}-{}", entry.type, pipeline.transforms.size() + 1);
    pipeline.transforms.push_back(std::move(entry));
  }
}

/// A batch that is replayed after a crash must give the keys and values that it first gave.
void require_repeatable(const Pipeline& pipeline) {
  const Pipeline::Entry<Transform>* cause = nullptr;
  for (const auto& transform : pipeline.transforms) {
    const Effects effects = transform.step->effects();
    if (!effects.repeatable) cause = &transform;
    if (cause == nullptr) continue;
    for (const std::string& field : pipeline.sink.step->needs().exact_fields) {
      if (!effects.changes_count && !effects.may_change(field)) continue;
      pipeline.reader.fail(
          transform.line,
          std::format("{} may depend on the {} of line {}, whose answer can change before a batch "
                      "is replayed, so the {} would not be exact: use fields of the source itself",
                      effects.changes_count ? "which records count" : std::format("{:?}", field),
                      cause->type, cause->line, pipeline.sink.type));
    }
  }
}

std::string fingerprint_of(const Pipeline& pipeline) {
  if (has_credentials(pipeline.cluster)) return {};
  const std::string target =
      std::format("{} {}", pipeline.cluster.display(), pipeline.sink.step->needs().index);
  return std::format("{:016x}", Value{target}.hash(pipeline.reader.variables_hash()));
}

}  // namespace

Pipeline Pipeline::read(const fs::path& path, const Registry& registry) {
  if (path.empty())
    throw ConfigError{"no pipeline is named: give its file, or - for standard input"};
  const std::string shown = path == "-" ? "stdin" : path.string();
  const Member root{
      .key = "a pipeline", .line = 1, .value = parse_yaml(read_text(path, shown), shown)};
  const bool is_file = path != "-" && fs::is_regular_file(path);
  Pipeline pipeline{.reader = {shown, is_file ? path.parent_path() : ""},
                    .file = is_file ? fs::absolute(path) : ""};
  SettingsReader& reader = pipeline.reader;

  CommonKeys keys{registry};  // NOLINT(misc-const-correctness): its options write to it
  reader.read_source = [&registry](SettingsReader& nested, const Member& block) {
    return read_step(nested, block, registry.sources).step;
  };
  reader.read(root, keys.top, {"elasticsearch", "source", "transforms", "sink"});
  pipeline.name = keys.name;
  pipeline.parallelism = keys.parallelism;
  const auto needed = [&](std::string_view key) -> const Member& {
    if (const Member* const member = root.value->find(key)) return *member;
    reader.fail(root.line, std::format("a pipeline needs the key {:?}", key));
  };

  read_cluster(pipeline, root.value->find("elasticsearch"), keys);
  read_transforms(pipeline, root.value->find("transforms"), registry);
  pipeline.sink = read_step(reader, needed("sink"), registry.sinks);
  pipeline.fingerprint = fingerprint_of(pipeline);
  pipeline.source = read_step(reader, needed("source"), registry.sources);
  pipeline.bare_source = pipeline.source.step;
  for (const auto& [key, wrapper] : keys.wrappers) {
    const Member* const member = root.value->find(key);
    reader.at(member != nullptr ? member->line : root.line, key, [&] {
      wrapper->validate();
      if (member != nullptr) pipeline.source.step = wrapper->wrap(pipeline.source.step);
    });
  }
  require_repeatable(pipeline);
  return pipeline;
}

SourceContext Pipeline::source_context() const {
  const SinkNeeds needs = sink.step->needs();
  const bool takes_id =
      !needs.id_field.empty() && source.step->picks_ids() && !may_change(needs.id_field);
  return {.id_field = takes_id ? needs.id_field : source.step->id_field(),
          .progress = std::make_shared<FileProgress>(),
          .needs_ids = needs.id_field.empty() || takes_id,
          .version_field = needs.version_field,
          .parallelism = parallelism,
          .cluster = cluster,
          .index = needs.index,
          .transforms = transforms | std::views::transform(&Entry<Transform>::step) |
                        std::ranges::to<std::vector>(),
          .checkpoint_index = checkpoint_index,
          .exact = !needs.exact_fields.empty(),
          .transform_context = transform_context(),
          .sink = sink.step};
}

TransformContext Pipeline::transform_context() const {
  TransformContext context{.cluster = cluster,
                           .source = bare_source,
                           .drops_delete = bare_source->mirrors(),
                           .id_field = sink.step->needs().id_field};
  for (const auto& entry : transforms) {
    if (entry.step->effects().may_change(context.id_field)) context.id_setter = entry.step.get();
  }
  return context;
}

bool Pipeline::may_change(std::string_view field) const {
  return std::ranges::any_of(
      transforms, [&](const auto& entry) { return entry.step->effects().may_change(field); });
}

}  // namespace freshet::cli
