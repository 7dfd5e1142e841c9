#include <libtune/base/dispatch.hpp>
#include <libtune/expr/routine.hpp>
#include <tests/support/support.hpp>

#include <bit>
#include <cmath>

namespace tune::test {
namespace {

using expr::NodeId;
using expr::Op;

// Many values are alive at once, so registers run out. Some operations fail, and some have no
// kernel.
std::vector<NodeId> random_nodes(expr::Graph& graph, std::vector<NodeId> nodes, Random& random) {
  for (const double constant : {0.0, 1.0, -2.5, 1e300}) nodes.push_back(graph.constant({constant}));
  for (int i = random.between(5, random.pick({150, 400})); i > 0; --i) {
    const Op op =
        random.pick({Op::absolute, Op::floor,      Op::ceil,         Op::square_root, Op::failed,
                     Op::log2,     Op::add,        Op::add,          Op::subtract,    Op::multiply,
                     Op::multiply, Op::divide,     Op::floor_divide, Op::ceil_divide, Op::modulo,
                     Op::less,     Op::less_equal, Op::equal,        Op::not_equal,   Op::minimum,
                     Op::maximum,  Op::or_else,    Op::or_else,      Op::select,      Op::to_int});
    const std::array operands{random.chance(0.5) ? nodes.back() : random.pick(nodes),
                              random.pick(nodes), random.pick(nodes)};
    const NodeId made =
        graph.apply(op, operands[0], op >= Op::add ? operands[1] : expr::Graph::none,
                    op == Op::select ? operands[2] : expr::Graph::none);
    if (graph[made].range.fits_doubles()) nodes.push_back(made);
  }
  return nodes;
}

}  // namespace

TEST(FusedCode, ARoutineThatHasRunForLongGivesTheBitsThatItGaveAtFirst) {
  for_each_vector_target([] {
    Random random(7);
    for (int round = 0; round < 60; ++round) {
      expr::Graph graph;
      const std::vector inputs{graph.index(0, 9), graph.index(1, 40), graph.index(2, 3, 1)};
      const std::vector<NodeId> nodes = random_nodes(graph, inputs, random);
      std::vector<NodeId> outputs{nodes.back()};
      while (outputs.size() < 6) outputs.push_back(random.pick(nodes));
      const expr::Routine routine(graph, inputs, outputs);

      expr::Frame frame(routine);
      expr::Scratch<double> columns(inputs.size());
      const auto rows = static_cast<std::size_t>(random.between(1, random.pick({32, 256})));
      for (std::size_t row = 0; row < expr::column_stride; ++row) {
        columns[0][row] = random.between(0, 9);
        columns[1][row] = random.between(0, 40);
      }
      frame.bind(0, columns[0]);
      frame.bind(1, columns[1]);
      frame.bind_constant(2, 3, columns[2], rows);
      const auto run = [&] {
        frame.run(rows);
        std::vector<std::uint64_t> bits;
        for (std::size_t output = 0; output < outputs.size(); ++output) {
          for (const double x : std::span(frame.output(output), rows))
            bits.push_back(std::isnan(x) ? 1 : std::bit_cast<std::uint64_t>(x));
        }
        return bits;
      };
      const std::vector<std::uint64_t> interpreted = run();
      for (int i = 0; i < 20000 && !routine.is_fused(); ++i) frame.run(1);
      const bool may_fuse =
          vector_target() >= VectorTarget::avx2 && routine.instruction_count() > 2;
      ASSERT_EQ(routine.is_fused(), may_fuse);
      ASSERT_EQ(run(), interpreted) << round;
    }
  });
}

}  // namespace tune::test
