// A spout and two bolts on three threads. The spout emits one tuple, and from then on is polled
// in vain until a signal stops the run. It takes the flags of `freshet::run`.

#include <utility>

#include <freshet/runtime/run.hpp>
#include <freshet/topology/topology_builder.hpp>

int main(int argc, char** argv) {
  using namespace freshet;
  TopologyBuilder builder;
  builder.spout("quiet", {"n"}, [first = true](SpoutEmitter& out) mutable {
    if (std::exchange(first, false)) out.emit({1});
    return Next::idle;
  });
  builder.bolt("relay", {"n"}, [](const Tuple& input, Emitter& out) { out.emit({input[0]}); })
      .own_thread()
      .from("quiet");
  builder.bolt("sink", [](const Tuple& /*input*/) {}).own_thread().from("relay");
  return run(builder.build(), argc, argv);
}
