#include <freshet/tests/simulation/expectation.hpp>

#include <format>
#include <map>
#include <vector>

namespace freshet::simulation {
namespace {

using Flaw = Job::Flaw;
/// Numbers by what they stand for, such as "latest/0.1.7 m2" for a member of a document.
using Facts = std::map<std::string, std::int64_t>;

struct Passage {
  std::int64_t arrivals = 0;  ///< At each sink.
  bool rejected = false;      ///< On the way there.
};

Passage passage_of(const Job& job, const Job::Record& record) {
  if (record.flaw == Flaw::unreadable) return {.rejected = true};
  Passage passage;
  std::vector<std::size_t> emitted;
  for (const Job::Node& node : job.nodes) {
    std::size_t tuples = emitted.size() == record.spout ? 1 : 0;
    for (const Job::Input& input : node.inputs) {
      tuples +=
          emitted[input.from] * (input.grouping == Grouping::Kind::all ? node.parallelism : 1);
    }
    const bool rejects = record.flaw >= Flaw::rejected && record.flawed_in == emitted.size() &&
                         !node.inputs.empty() && tuples > 0;
    passage.rejected = passage.rejected || rejects;
    emitted.push_back(rejects ? 0 : tuples * node.copies);
  }
  for (const std::size_t node : job.outputs()) {
    passage.arrivals += static_cast<std::int64_t>(emitted[node]);
  }
  return passage;
}

void add_document(Facts& facts, const std::string& id, JsonView source) {
  for (const auto& [name, value] : source.members()) {
    facts[std::format("latest/{} {}", id, name)] = value.as_integer();
  }
}

std::string copies_of(std::int64_t record) {
  return std::format("log: copies of record {}", record);
}
std::string letter_of(std::size_t record) { return std::format("letters for record {}", record); }

Facts expected_facts(const Job& job) {
  Facts facts;
  for (std::size_t at = 0; at < job.records.size(); ++at) {
    const Job::Record& record = job.records[at];
    const auto number = static_cast<std::int64_t>(at);
    const auto [arrivals, rejected] = passage_of(job, record);
    const bool refused = record.flaw == Flaw::unmappable && arrivals > 0;
    const bool deletes = record.action == "delete";
    const bool logs = job.kind != Job::Kind::transactional;
    if (rejected || (refused && (logs || !deletes))) facts[letter_of(at)] = 1;
    if (arrivals == 0) continue;

    if (!logs) {
      facts[std::format("totals/{} count", record.id)] += arrivals;
      facts[std::format("totals/{} sum", record.id)] += arrivals * number;
    } else if (!refused) {
      facts[copies_of(number)] = arrivals;
    }
    if (refused && !deletes) continue;
    if (record.action != "upsert") {
      const std::string name = "latest/" + record.id;
      facts.erase(facts.lower_bound(name + ' '), facts.lower_bound(name + '!'));
    }
    if (!deletes) add_document(facts, record.id, record.source);
  }
  return facts;
}

Facts actual_facts(const testing::ModelServer& server, const std::set<std::size_t>& letters) {
  Facts facts;
  for (const auto& [id, source] : server.documents("latest")) add_document(facts, id, source);
  for (const auto& [id, source] : server.documents("log")) {
    ++facts[copies_of(source["record"].as_integer())];
  }
  for (const auto& [id, source] : server.documents("totals")) {
    facts[std::format("totals/{} count", id)] = source["count"].as_integer();
    facts[std::format("totals/{} sum", id)] = source["sum.record"].as_integer();
  }
  for (const std::size_t record : letters) facts[letter_of(record)] = 1;
  return facts;
}

}  // namespace

std::string find_difference(const Job& job, const testing::ModelServer& server,
                            const std::set<std::size_t>& letters) {
  const Facts expected = expected_facts(job);
  const Facts actual = actual_facts(server, letters);
  for (const auto& [name, value] : expected) {
    const auto found = actual.find(name);
    if (found == actual.end()) return std::format("{}: none, instead of {}", name, value);
    if (found->second != value) {
      return std::format("{}: {}, instead of {}", name, found->second, value);
    }
  }
  for (const auto& [name, value] : actual) {
    if (!expected.contains(name)) return std::format("{}: {}, instead of none", name, value);
  }
  return {};
}

}  // namespace freshet::simulation
