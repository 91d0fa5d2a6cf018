// Times a product at new positions as a C++ caller has it, for scripts/python_product.py.
// The arguments are a file for `perrin apply`, `host` or `card` for where the arrays are, a number
// of repeats, and settings. Each line on standard input asks for the milliseconds of one.
#include <iostream>

#include "app/assemble.hpp"
#include "app/config/config.hpp"
#include "app/io/apply_input.hpp"
#include "core/device/held_array.hpp"
#include "core/mobility/mobility.hpp"

namespace perrin {
namespace {

void serve(const std::vector<std::string>& arguments) {
  const ApplyInput input = read_apply_input(arguments.at(0), false);
  const bool on_host = arguments.at(1) == "host";
  const int repeats = std::stoi(arguments.at(2));
  const ApplyConfig config = load_apply_config(std::span(arguments).subspan(3));
  const Notify silent = [](const std::string&) {};
  const Machine machine = assemble_machine(config.compute, CacheAccess::kReadOnly, silent);
  Mobility mobility(machine, Suspension::of_spheres(input.box, input.radii, config.fluid.viscosity),
                    input.positions, config.hydrodynamics, config.compute, {1, 1, {}}, silent);

  Device& holder = on_host ? *machine.host : *machine.accelerator;
  const std::array buffers{holder.upload<Vec3d>(input.positions),
                           holder.upload<Vec3d>(input.forces), holder.upload<Vec3d>(input.forces)};
  const auto held = [&](const Buffer<Vec3d>& buffer) {
    HeldArray array = held_by_host(holder, std::span(buffer.data(), buffer.size()),
                                   static_cast<int>(buffer.size()));
    array.on_host = on_host;
    return array;
  };
  for (std::string line; std::getline(std::cin, line);) {
    Stopwatch watch;
    for (int i = 0; i < repeats; ++i) {
      mobility.set_positions(held(buffers[0]));
      mobility.apply(held(buffers[1]), held(buffers[2]));
    }
    std::cout << watch.lap() / repeats << std::endl;
  }
}

}  // namespace
}  // namespace perrin

int main(int argc, char** argv) { perrin::serve({argv + 1, argv + argc}); }
