#include "app/io/text_frames.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace perrin {
namespace {

/// As one column, which no reader takes for a quotation or a comment.
std::string as_word(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return std::string_view(" \t\"'#").find(c) != std::string_view::npos; },
      '_');
  return name;
}

std::string as_text(Vec3d v) { return fmt::format("{} {} {}", v.x, v.y, v.z); }

std::string open_bounds(const System& system) {
  std::string text = "ITEM: BOX BOUNDS ss ss ss\n";
  const double margin = std::ranges::max(system.all_radii());
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] =
        std::ranges::minmax(system.positions, {}, [axis](Vec3d x) { return x[axis]; });
    text += fmt::format("{} {}\n", low[axis] - margin, high[axis] + margin);
  }
  return text;
}

/// With the axes along which the positions must be given.
std::string periodic_bounds(const Box& box, Basis<double>& axes) {
  const Basis<double>& cell = box.vectors();
  const Vec3d up = cross(cell.a, cell.b);
  axes.a = 1 / norm(cell.a) * cell.a;
  axes.c = 1 / norm(up) * up;
  axes.b = cross(axes.c, axes.a);
  const Vec3d b = axes.project(cell.b);
  const Vec3d c = (dot(cell.c, up) > 0 ? 1.0 : -1.0) * axes.project(cell.c);
  if (b.x == 0 && c.x == 0 && c.y == 0) {
    return fmt::format("ITEM: BOX BOUNDS pp pp pp\n0 {}\n0 {}\n0 {}\n", norm(cell.a), b.y, c.z);
  }
  const auto [left, right] = std::minmax({0.0, b.x, c.x, b.x + c.x});
  return fmt::format("ITEM: BOX BOUNDS xy xz yz pp pp pp\n{} {} {}\n{} {} {}\n0 {} {}\n", left,
                     norm(cell.a) + right, b.x, std::min(0.0, c.y), b.y + std::max(0.0, c.y), c.x,
                     c.z, c.y);
}

}  // namespace

std::string extended_xyz_frame(const System& system, std::uint64_t step, double time) {
  const auto& [a, b, c] = system.box.vectors();
  std::string text = fmt::format(
      "{}\n{} Properties=species:S:1:pos:R:3:radius:R:1:charge:R:1 step={} Time={}\n",
      system.positions.size(),
      system.box.is_open()
          ? R"(pbc="F F F")"
          : fmt::format(R"(Lattice="{} {} {}" pbc="T T T")", as_text(a), as_text(b), as_text(c)),
      step, time);
  for (std::size_t i = 0; i < system.positions.size(); ++i) {
    fmt::format_to(std::back_inserter(text), "{} {} {} {}\n",
                   as_word(system.types[system.type_of[i]].name), as_text(system.positions[i]),
                   system.radius_of(i), system.charge_of(i));
  }
  return text;
}

std::string lammps_dump_frame(const System& system, std::uint64_t step) {
  Basis<double> axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  std::string text = fmt::format(
      "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n{}\n{}ITEM: ATOMS id type xu yu zu radius q\n",
      step, system.positions.size(),
      system.box.is_open() ? open_bounds(system) : periodic_bounds(system.box, axes));
  for (std::size_t i = 0; i < system.positions.size(); ++i) {
    fmt::format_to(std::back_inserter(text), "{} {} {} {} {}\n", i + 1, system.type_of[i] + 1,
                   as_text(axes.project(system.positions[i])), system.radius_of(i),
                   system.charge_of(i));
  }
  return text;
}

}  // namespace perrin
