#include "random/device_fill.hpp"
#include "random/fill_launch.hpp"

namespace ingot::detail::tandem {

void fill_dense(const Recipe& recipe, const Stretch& stretch, void* out, const Queue& queue) {
  const Device where = queue.device();
  const ChoiceView table = recipe.table != nullptr ? recipe.table->view(where) : ChoiceView{};
  with_map(recipe, stretch.stream, table, [&](const auto& map) {
    launch_fill(map, stretch, out, queue, where.limits().interleaves_groups);
  });
}

}  // namespace ingot::detail::tandem
