// A Freshet spout that Storm runs as its own: storm_orders INDEX

#include <string>
#include <utility>

#include <freshet/storm/serve.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace {

using namespace freshet;

class OrderSpout final : public Spout {
 public:
  explicit OrderSpout(std::string index) : index_{std::move(index)} {}

  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = {"source", "index", "type", "id"}};
  }

  Next next(SpoutEmitter& out) override {
    const JsonObject order = JsonObject{}.add("no", number_).add("cents", 250 + number_ % 7 * 100);
    out.emit({order, index_, "order", number_}, number_);
    return ++number_ < 1000 ? Next::more : Next::finished;
  }

 private:
  std::string index_;
  int number_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  return serve_under_storm<OrderSpout>(std::string{argc > 1 ? argv[1] : "orders"});
}
