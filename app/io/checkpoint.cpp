#include "app/io/checkpoint.hpp"

#include <fmt/core.h>

#include "app/formats.hpp"
#include "app/io/new_file.hpp"
#include "app/io/saved_types.hpp"
#include "app/io/trajectory_reader.hpp"
#include "core/dynamics/shear.hpp"

namespace perrin {

NLOHMANN_JSON_SERIALIZE_ENUM(Sampler, {{Sampler::kSplit, "split"}, {Sampler::kLanczos, "lanczos"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Precision,
                             {{Precision::kSingle, "single"}, {Precision::kDouble, "double"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Interpolation, {{Interpolation::kStored, "stored"},
                                             {Interpolation::kOnTheFly, "on_the_fly"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EwaldPlan, cutoff, shape, mesh, order, interpolation, precision,
                                   columns_at_once, skin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasuredPlan, plan, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EnginePlans, sampler, product, block)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SimulationState, step, frozen, sums, mobility, electrostatics)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trap, center, start)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParticleType, name, radius, charge)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Basis<double>, a, b, c)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordMarks, frames, last_frame, observables_bytes, last_row,
                                   last_line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageJson, name, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageSettings, name, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, stage, state, traps, seconds, meters, settings,
                                   hardware, marks, summaries)

namespace {

constexpr const char* kGroup = "/checkpoint";
constexpr const char* kState = "/checkpoint/state";

/// The rest of the system, and the present positions, are in the frame.
std::vector<std::uint8_t> encode(const Checkpoint& checkpoint) {
  nlohmann::json saved = checkpoint;
  const System& start = checkpoint.start;
  saved["start"] = {
      {"edges", start.box.vectors()}, {"types", start.types}, {"positions", start.positions}};
  return nlohmann::json::to_cbor(saved);
}

Checkpoint decode(const std::vector<std::uint8_t>& bytes, System frame) {
  const auto saved = nlohmann::json::from_cbor(bytes);
  Checkpoint checkpoint{std::move(frame)};
  saved.get_to(checkpoint);
  System& start = checkpoint.start;
  checkpoint.state.positions = std::exchange(start.positions, saved.at("start").at("positions"));
  saved.at("start").at("types").get_to(start.types);
  if (!start.box.is_open()) start.box = Box(saved.at("start").at("edges").get<Basis<double>>());
  return checkpoint;
}

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint,
                      const Config& stage) {
  const std::vector<std::uint8_t> bytes = encode(checkpoint);
  const std::uint64_t step = checkpoint.state.step;
  const Box box = Shear(checkpoint.start.box, simulation_settings(stage)).box_at(step);
  replace_file(path, [&](const std::filesystem::path& draft) {
    try {
      hdf5::File file = hdf5::File::create(draft, hdf5::Checksums::kOn);
      file.reserve(bytes.size() + room_for_one_frame(checkpoint.start));
      write_one_frame(
          file, checkpoint.start, stage.fluid.temperature.has_value(),
          {stage.first_step + step, stage.time_after(step), box, checkpoint.state.positions});
      file.create_dataset(kState, hdf5::number_type<std::uint8_t>(), {bytes.size()})
          .write_rows(0, bytes);
      file.set_number(kGroup, "format_version", kCheckpointFormat);
      file.release_reserve();
      file.close();
    } catch (const hdf5::Error& error) {
      throw write_failure(path, error.what());
    }
  });
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  int format = 0;
  try {
    std::vector<std::uint8_t> bytes;
    {
      const hdf5::File file = hdf5::File::open_to_read(path);
      format = file.whole_number(kGroup, "format_version").value_or(0);
      if (format <= kCheckpointFormat) bytes = file.open_dataset(kState).read<std::uint8_t>();
    }
    if (format <= kCheckpointFormat) return decode(bytes, TrajectoryReader(path).system(0));
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(fmt::format(
        "the checkpoint {} is damaged ({}). Put back a copy of it, or start a new run with the "
        "trajectory as particles.file.",
        path.string(), error.what()));
  }
  throw InputError(
      fmt::format("cannot resume from {}: {}", path.string(), too_new(format, kCheckpointFormat)));
}

}  // namespace perrin
