#include "app/io/trajectory_file.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "app/formats.hpp"
#include "app/io/new_file.hpp"

namespace perrin {
namespace {

constexpr hsize_t kMostParticlesInChunk = 1 << 16;
constexpr hsize_t kFramesInSmallChunk = 64;
/// More than a frame ever adds besides its positions: small chunks and blocks of the chunk index.
constexpr std::size_t kFrameOverheadBytes = 1 << 18;

std::string in_particles(const char* name) { return std::string("/particles/trajectory/") + name; }

hsize_t divide_up(hsize_t total, hsize_t parts) { return (total + parts - 1) / parts; }

void write_metadata(hdf5::File& file, const Box& box) {
  file.set_number("/", "format_version", kTrajectoryFormat);
  file.create_group("/h5md/author");
  file.create_group("/h5md/creator");
  file.set_numbers("/h5md", "version", {1, 1});
  file.set_text("/h5md/author", "name", "unknown");
  file.set_text("/h5md/creator", "name", "perrin");
  file.set_text("/h5md/creator", "version", version());

  file.create_group(in_particles("box"));
  file.set_number(in_particles("box"), "dimension", 3);
  const std::string boundary = box.is_open() ? "none" : "periodic";
  file.set_texts(in_particles("box"), "boundary", {boundary, boundary, boundary});
}

void write_species(hdf5::File& file, const System& system) {
  std::vector<std::string> names;
  names.reserve(system.types.size());
  for (const ParticleType& type : system.types) names.push_back(type.name);
  file.write_texts("/parameters/species_names", names);

  const std::vector<double> radii = system.all_radii();
  file.create_dataset(in_particles("species"), hdf5::number_type<int>(), {radii.size()})
      .write_rows(0, system.type_of);
  file.create_dataset(in_particles("radius"), hdf5::number_type<double>(), {radii.size()})
      .write_rows(0, radii);

  std::vector<double> charges(radii.size());
  for (std::size_t i = 0; i < charges.size(); ++i) charges[i] = system.charge_of(i);
  if (std::ranges::count(charges, 0) == std::ssize(charges)) return;
  file.create_dataset(in_particles("charge"), hdf5::number_type<double>(), {charges.size()})
      .write_rows(0, charges);
}

void write_links(hdf5::File& file, const Links& links) {
  if (links.size() == 0) return;
  const std::string path = std::string("/connectivity/") + links.kind;
  const std::string details = std::string("/parameters/") + links.kind;
  const hid_t whole = hdf5::number_type<int>();
  file.create_dataset(path, whole, {links.size(), static_cast<hsize_t>(links.arity)})
      .write_rows(0, links.members);
  file.set_reference(path, "particles_group", in_particles(""));
  file.create_dataset(details + "/type", whole, {links.size()}).write_rows(0, links.name_of);
  file.write_texts(details + "/names", links.names);
}

void write_units(hdf5::File& file) {
  file.create_group("/h5md/modules/units");
  file.set_numbers("/h5md/modules/units", "version", {1, 0});
  file.set_unit(in_particles("position/time"), "ps");
  file.set_unit(in_particles("position/value"), "nm");
  file.set_unit(in_particles("radius"), "nm");
  if (file.contains(in_particles("box/edges")))
    file.set_unit(in_particles("box/edges/value"), "nm");
}

/// `open` gives the dataset of a name.
template <class Open>
void write_spans(std::span<const StageSpan> stages, Open open) {
  for (const auto& [name, member] :
       {std::pair{"first_step", &StageSpan::first_step}, {"steps", &StageSpan::steps}}) {
    std::vector<std::uint64_t> values(stages.size());
    std::ranges::transform(stages, values.begin(), member);
    open(std::string("/parameters/stages/") + name).write_rows(0, values);
  }
}

void write_stages(hdf5::File& file, std::span<const StageSpan> stages) {
  std::vector<std::string> names(stages.size());
  std::ranges::transform(stages, names.begin(), &StageSpan::name);
  file.write_texts("/parameters/stages/name", names);
  write_spans(stages, [&](const std::string& path) {
    return file.create_dataset(path, hdf5::number_type<std::int64_t>(), {stages.size()});
  });
}

FrameSeries create_series(hdf5::File& file, hsize_t particles, const Box& box) {
  // Chunks are stored whole, so equal ones waste the least.
  const hsize_t in_chunk = divide_up(particles, divide_up(particles, kMostParticlesInChunk));
  const hid_t real = hdf5::number_type<double>();
  FrameSeries series{
      file.create_series(in_particles("position/step"), hdf5::number_type<std::int64_t>(), {},
                         {kFramesInSmallChunk}),
      file.create_series(in_particles("position/time"), real, {}, {kFramesInSmallChunk}),
      std::nullopt,
      file.create_series(in_particles("position/value"), real, {particles, 3}, {1, in_chunk, 3})};
  if (box.is_open()) return series;
  series.edges.emplace(file.create_series(in_particles("box/edges/value"), real, {3, 3},
                                          {kFramesInSmallChunk, 3, 3}));
  file.create_hard_link(in_particles("box/edges/step"), in_particles("position/step"));
  file.create_hard_link(in_particles("box/edges/time"), in_particles("position/time"));
  return series;
}

FrameSeries lay_out(hdf5::File& file, const System& system, bool with_units) {
  write_metadata(file, system.box);
  write_species(file, system);
  for (const Links& links : system.topology.links) write_links(file, links);
  FrameSeries series = create_series(file, system.positions.size(), system.box);
  if (with_units) write_units(file);
  return series;
}

}  // namespace

void FrameSeries::append(const TrajectoryFrame& frame) {
  step.append(std::vector{static_cast<std::int64_t>(frame.step)});
  time.append(std::vector{frame.time});
  if (edges) edges->append(std::vector{frame.box.vectors()});
  // Readers count frames by the positions, so these come last.
  position.append(frame.positions);
}

void write_one_frame(hdf5::File& file, const System& system, bool with_units,
                     const TrajectoryFrame& frame) {
  lay_out(file, system, with_units).append(frame);
}

std::size_t room_for_one_frame(const System& system) {
  std::size_t bytes = system.positions.size() * (sizeof(Vec3d) + 2 * sizeof(double) + sizeof(int));
  for (const Links& links : system.topology.links)
    bytes += (links.members.size() + links.size()) * sizeof(int);
  return 2 * bytes + kFrameOverheadBytes;  // a last chunk may be nearly empty
}

TrajectoryFile::TrajectoryFile(std::filesystem::path path, const System& system,
                               std::span<const StageSpan> stages, bool with_units)
    : path_(std::move(path)) {
  try {
    hdf5::File& file = file_.emplace(hdf5::File::create_with_journal(path_));
    file.reserve(room_for_one_frame(system));
    series_.emplace(lay_out(file, system, with_units));
    if (!stages.empty()) write_stages(file, stages);
    file.start_single_writer_mode();
  } catch (const hdf5::Error& error) {
    throw write_failure(path_, error.what());
  }
}

TrajectoryFile::TrajectoryFile(std::filesystem::path path, std::span<const StageSpan> stages,
                               std::uint64_t frames)
    : path_(std::move(path)) {
  try {
    const hdf5::File& file = file_.emplace(hdf5::File::open_to_continue(path_));
    const auto cut = [&](const char* name) {
      hdf5::Dataset dataset = file.open_dataset(in_particles(name));
      dataset.cut_to(frames);
      return dataset;
    };
    hdf5::Dataset position = cut("position/value");  // first, as it grows last
    series_.emplace(
        FrameSeries{cut("position/step"), cut("position/time"), std::nullopt, std::move(position)});
    if (file.contains(in_particles("box/edges"))) series_->edges.emplace(cut("box/edges/value"));
    if (!stages.empty())
      write_spans(stages, [&](const std::string& name) { return file.open_dataset(name); });
  } catch (const hdf5::Error& error) {
    throw write_failure(path_, error.what());
  }
}

void TrajectoryFile::append(const TrajectoryFrame& frame) {
  try {
    file_->reserve(frame.positions.size() * sizeof(Vec3d) + kFrameOverheadBytes);
    series_->append(frame);
  } catch (const hdf5::Error& error) {
    throw write_failure(path_, error.what());
  }
}

void TrajectoryFile::close() {
  try {
    series_.reset();
    file_->release_reserve();
    file_->close();
  } catch (const hdf5::Error& error) {
    throw write_failure(path_, error.what());
  }
}

}  // namespace perrin
