#include <algorithm>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include <freshet/runtime/record_log.hpp>
#include <freshet/runtime/source_ledger.hpp>

namespace freshet::runtime {
namespace {

using Cause = SourceLedger::Cause;

void add_tree(SourceLedger& ledger, std::uint64_t first, std::uint64_t end, std::uint64_t edge) {
  ledger.open_tree(first, edge);
  ledger.close_tree(end);
}

TEST(SourceLedger, CompletesATreeOnItsLastAckInAnyOrder) {
  std::mt19937_64 random{7};
  for (int round = 0; round < 200; ++round) {
    // Each node acks its own edge together with those of its children.
    std::vector<std::uint64_t> acks{random()};
    SourceLedger ledger;
    add_tree(ledger, 0, 10, acks[0]);
    for (std::uint64_t nodes = random() % 20; nodes > 0; --nodes) {
      const std::uint64_t edge = random();
      acks[random() % acks.size()] ^= edge;
      acks.push_back(edge);
    }
    std::ranges::shuffle(acks, random);
    for (const std::uint64_t ack : acks) {
      ASSERT_FALSE(ledger.advance());
      ledger.toggle(0, ack);
    }
    ledger.advance();
    ASSERT_EQ(ledger.prefix(), 10);
  }
}

TEST(SourceLedger, ForgetsEveryAckPastTheFirstFailure) {
  SourceLedger ledger;
  add_tree(ledger, 0, 10, 1);
  add_tree(ledger, 10, 20, 2);
  ledger.toggle(10, 2);
  EXPECT_FALSE(ledger.advance());
  ledger.rejections()[3] = ledger.rejections()[15] = {};
  ledger.fail(8, Cause::unavailable, 1, {});
  ledger.fail(6, Cause::unavailable, 1, {});
  ledger.toggle(0, 1);
  ledger.advance();
  EXPECT_EQ(ledger.prefix(), 6);
  EXPECT_FALSE(ledger.admits(20));

  EXPECT_EQ(ledger.rewind(), 6);
  EXPECT_EQ(ledger.epoch(), 1);
  EXPECT_EQ(ledger.rejections().size(), 1);
  EXPECT_FALSE(ledger.advance());
}

TEST(SourceLedger, CondemnsARecordOnlyIfOthersSucceedInTheSameBolt) {
  for (const std::size_t witness : {std::size_t{1}, std::size_t{2}}) {
    SourceLedger ledger;
    for (unsigned attempt = 0; attempt < SourceLedger::strikes_to_condemn; ++attempt) {
      EXPECT_FALSE(ledger.is_condemned(0));
      ledger.fail(0, Cause::threw, 2, {});
      ledger.witness(witness);
      ledger.rewind();
    }
    EXPECT_EQ(ledger.is_condemned(0), witness == 2);
  }
}

TEST(SourceLedger, IsNotStuckWhileARecordCollectsStrikes) {
  for (const std::size_t witness : {std::size_t{1}, std::size_t{2}}) {
    SourceLedger ledger;
    ledger.fail(0, Cause::threw, 2, {});
    ledger.witness(witness);
    ledger.rewind();
    EXPECT_EQ(ledger.stuck_since().has_value(), witness != 2);
  }
}

TEST(RecordLog, FindsEveryRecordThatWasNotReleased) {
  std::mt19937 random{3};
  RecordLog log;
  std::vector<std::string> texts;
  std::uint64_t released = 0;
  for (std::uint64_t sequence = 0; sequence < 3000; ++sequence) {
    const std::size_t size = random() % 100 == 0 ? 100'000 : random() % 2000;
    log.append({texts.emplace_back(size, static_cast<char>(sequence))}, {.sequence = sequence});
    if (random() % 50 == 0) log.release_below(released += random() % (sequence - released + 1));
    const std::uint64_t wanted = released + (random() % (sequence - released + 1));
    ASSERT_EQ(log.find(wanted)->value(0).as_text(), texts[wanted]);
  }
  EXPECT_EQ(log.find(3000), nullptr);
  log.release_below(3000);
  EXPECT_LT(log.bytes(), 200'000);
}

}  // namespace
}  // namespace freshet::runtime
