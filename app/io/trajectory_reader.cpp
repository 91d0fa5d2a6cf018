#include "app/io/trajectory_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "app/config/words.hpp"
#include "app/formats.hpp"
#include "app/io/journal.hpp"
#include "core/errors.hpp"

namespace perrin {
namespace {

const std::string kParticles = "/particles/trajectory/";

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw InputError(otherwise);
}

/// Runs `read`, and puts the file's name on its complaints and on those of HDF5.
template <class Read>
auto reading(const std::filesystem::path& path, Read read) {
  try {
    return read();
  } catch (const std::runtime_error& error) {
    const char* reason =
        has_cut_write(path)
            ? "its run was killed in the middle of a write, which resuming the run completes"
            : error.what();
    throw InputError(fmt::format("cannot read the trajectory {}: {}", path.string(), reason));
  }
}

/// A dataset with at least `rows` rows of that shape.
hdf5::Dataset open_rows(const hdf5::File& file, const std::string& name, hsize_t rows,
                        const hdf5::Shape& row = {}) {
  hdf5::Dataset dataset = file.open_dataset(name);
  const hdf5::Shape shape = dataset.shape();
  require(
      !shape.empty() && shape[0] >= rows && std::ranges::equal(std::span(shape).subspan(1), row),
      name + " does not have the shape that the rest of the file implies");
  return dataset;
}

template <class T>
std::vector<T> read_list(const hdf5::File& file, const std::string& name, hsize_t size) {
  return open_rows(file, name, size).read_rows<T>(0, size);
}

std::vector<std::string> read_names(const hdf5::File& file, const std::string& dataset) {
  std::vector<std::string> names = file.open_dataset(dataset).read_texts();
  require(std::ranges::all_of(names, is_printable_utf8) &&
              std::set(names.begin(), names.end()).size() == names.size(),
          dataset + " must hold names in printable UTF-8, all different");
  return names;
}

}  // namespace

bool is_trajectory(const std::filesystem::path& path) {
  const std::string suffix = path.extension().string();
  return equal_ignoring_case(suffix, ".h5md") || equal_ignoring_case(suffix, ".h5");
}

TrajectoryReader::TrajectoryReader(std::filesystem::path path) : path_(std::move(path)) {
  reading(path_, [this] {
    file_.emplace(hdf5::File::open_to_follow(path_));
    const int format = file_->whole_number("/", "format_version").value_or(0);
    if (format > kTrajectoryFormat) throw InputError(too_new(format, kTrajectoryFormat));
    read_series();
    read_species();
    for (Links& links : topology_.links) read_links(links);
    read_stages();
  });
}

void TrajectoryReader::read_series() {
  // The positions are written last, so the other series have at least as many frames.
  const hdf5::Shape shape =
      positions_.emplace(file_->open_dataset(kParticles + "position/value")).shape();
  require(shape.size() == 3 && shape[1] > 0 && shape[2] == 3,
          "the positions do not have the shape [frames, particles, 3]");
  require(shape[0] > 0, "it has no frames");
  if (file_->contains(kParticles + "box/edges")) {
    edges_.emplace(open_rows(*file_, kParticles + "box/edges/value", shape[0], {3, 3}));
  }
  steps_ = read_list<std::uint64_t>(*file_, kParticles + "position/step", shape[0]);
  times_ = read_list<double>(*file_, kParticles + "position/time", shape[0]);
  require(std::ranges::adjacent_find(steps_, std::greater_equal()) == steps_.end(),
          "its steps do not increase");
}

void TrajectoryReader::read_species() {
  for (std::string& name : read_names(*file_, "/parameters/species_names")) {
    require(!name.empty(), "a species has no name");
    types_.push_back({std::move(name)});
  }
  const hsize_t particles = positions_->shape()[1];
  type_of_ = read_list<int>(*file_, kParticles + "species", particles);
  radii_ = read_list<double>(*file_, kParticles + "radius", particles);
  for (std::size_t i = 0; i < particles; ++i) {
    require(type_of_[i] >= 0 && type_of_[i] < std::ssize(types_), "a species has no name");
    require(std::isfinite(radii_[i]) && radii_[i] > 0, "a radius is not a positive number");
  }
  if (!file_->contains(kParticles + "charge")) return;
  charges_ = read_list<double>(*file_, kParticles + "charge", particles);
  require(std::ranges::all_of(charges_, [](double q) { return std::isfinite(q); }),
          "a charge is not finite");
}

void TrajectoryReader::read_links(Links& links) {
  const std::string path = std::string("/connectivity/") + links.kind;
  const std::string details = std::string("/parameters/") + links.kind;
  if (!file_->contains("/connectivity") || !file_->contains(path)) return;
  links.members = open_rows(*file_, path, 0, {static_cast<hsize_t>(links.arity)}).read<int>();
  links.name_of = read_list<int>(*file_, details + "/type", links.members.size() / links.arity);
  links.names = read_names(*file_, details + "/names");
  for (std::size_t n = 0; n < links.size(); ++n) {
    const auto is_sound = [&](int member) {
      return member >= 0 && member < std::ssize(type_of_) &&
             std::ranges::count(links[n], member) == 1;
    };
    if (std::ranges::all_of(links[n], is_sound) && links.name_of[n] >= 0 &&
        links.name_of[n] < std::ssize(links.names))
      continue;
    throw InputError(
        fmt::format("row {} of {} needs a name, and different particles that exist", n, path));
  }
}

void TrajectoryReader::read_stages() {
  const std::string group = "/parameters/stages";
  if (!file_->contains(group)) return;
  const std::vector<std::string> names = read_names(*file_, group + "/name");
  const auto first_steps = read_list<std::uint64_t>(*file_, group + "/first_step", names.size());
  const auto steps = read_list<std::uint64_t>(*file_, group + "/steps", names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    stages_.push_back({names[i], first_steps[i], steps[i]});
  }
}

std::string TrajectoryReader::length_unit() const {
  return reading(path_, [this] { return file_->unit_of(kParticles + "position/value"); });
}

FrameRange TrajectoryReader::frames_of(const StageSpan& stage) const {
  const auto index = [&](auto found) { return static_cast<std::size_t>(found - steps_.begin()); };
  return {index(std::ranges::lower_bound(steps_, stage.first_step)),
          index(std::ranges::upper_bound(steps_, stage.first_step + stage.steps))};
}

std::vector<Vec3d> TrajectoryReader::positions(std::size_t frame) const {
  return reading(path_, [&] {
    std::vector<Vec3d> positions = positions_->read_rows<Vec3d>(frame, 1);
    require(std::ranges::all_of(positions, [](Vec3d r) { return std::isfinite(dot(r, r)); }),
            fmt::format("a position in frame {} is not finite", frame));
    return positions;
  });
}

void TrajectoryReader::require_readable_from(std::size_t first) const {
  reading(path_, [&] {
    for (std::size_t frame = first; frame < steps_.size(); ++frame)
      std::ignore = positions_->read_rows<Vec3d>(frame, 1);
  });
}

Box TrajectoryReader::box(std::size_t frame) const {
  return reading(path_, [&] {
    return edges_ ? Box(edges_->read_rows<Basis<double>>(frame, 1).front()) : Box::open();
  });
}

System TrajectoryReader::system(std::size_t frame) const {
  System system{box(frame), types_, type_of_, positions(frame), {}, charges_, topology_};
  system.set_radii(radii_);
  return system;
}

}  // namespace perrin
