#include "core/ewald/near_term.hpp"

namespace perrin {

void NearTerm::start(const Request& request) {
  for (int done = 0; done < request.result.columns;) {
    const int count = begin_group(request.result.columns - done);
    const Request group = request.slice(done, count);
    products_ = group.forces.empty() ? draw_by_shortcut(group) : 0;
    if (products_ == 0) apply(group);
    done += count;
  }
}

void NearTerm::apply(const Request& group) {
  if (!group.noise) {
    multiply(group.forces, group.force_scale);
    return finish_group(true, {}, group.result);
  }
  group.forces.empty() ? draw(*group.noise, group.result) : multiply_and_draw(group);
  if (finish_unattended(group)) return;

  const auto by_column = root_.solve(*this);
  products_ = root_.steps();
  std::vector<std::vector<double>> weights;
  for (int column = 0; column < group.result.columns; ++column) {
    for (std::size_t j = 0; j < by_column[column].size(); ++j) {
      if (j == weights.size()) weights.emplace_back(group.result.columns);
      weights[j][column] = group.noise_scale * by_column[column][j];
    }
  }
  finish_group(!group.forces.empty(), weights, group.result);
}

}  // namespace perrin
