// Usage: shop URL FILE INDEX

#include <freshet/freshet.hpp>

int main(int argc, char** argv) {
  using namespace freshet;
  if (argc < 4) return 2;
  TopologyBuilder builder;
  builder.spout<FileSpout>("orders", FileOptions{.paths = {argv[2]}, .id_field = "id"});
  builder.bolt<EsIndexBolt>("index", EsConfig{argv[1]}, DefaultEsTupleMapper{argv[3]})
      .from("orders");
  return run(builder.build("shop"), argc, argv);
}
