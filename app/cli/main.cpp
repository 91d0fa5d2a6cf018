#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <limits>
#include <new>

#include "app/cli/commands.hpp"
#include "app/config/words.hpp"
#include "app/version.hpp"
#include "core/errors.hpp"

namespace perrin {
namespace {

/// Rewrites a count such as `1e6` in plain digits. Returns the complaint, if there is one.
std::string spell_out_count(std::string& text) {
  constexpr int kMost = std::numeric_limits<int>::max();
  double count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count != std::floor(count) ||
      count < 1 || count > kMost) {
    return fmt::format("expected a whole number from 1 to {}, not '{}'", kMost, text);
  }
  text = std::to_string(static_cast<int>(count));
  return {};
}

std::string require_positive(const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const bool read = std::from_chars(text.data(), end, number).ptr == end;
  return read && number > 0 && std::isnormal(number)
             ? ""
             : fmt::format("expected a positive number, not '{}'", text);
}

std::string refuse_empty(const std::string& text) {
  return text.empty() ? "the name is empty" : "";
}

CLI::Option* add_count(CLI::App& command, const std::string& name, int& count,
                       const std::string& help) {
  return command.add_option(name, count, help)->transform(CLI::Validator(spell_out_count, ""));
}

template <class Path>
CLI::Option* add_path(CLI::App& command, const std::string& name, Path& path,
                      const std::string& help) {
  return command.add_option(name, path, help)->type_name("PATH")->check(refuse_empty);
}

void add_overrides(CLI::App& command, std::vector<std::string>& overrides) {
  command.add_option("--set", overrides, "Set a dotted configuration key to a YAML value")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_run(CLI::App& app, RunOptions& options, int& status) {
  CLI::App& command = *app.add_subcommand("run", "Run the simulation that a YAML file describes");
  add_path(command, "CONFIG", options.config, "The configuration")->required();
  add_path(command, "-o,--output", options.directory, "Write here, not to output.directory");
  add_overrides(command, options.overrides);
  command.add_flag("--dry-run", options.dry_run,
                   "Show the plan, memory, disk and time, with advice; write nothing");
  command.add_flag("--resume", options.resume, "Go on from the checkpoint, if there is one");
  command.callback([&options, &status] { status = run_command(options); });
}

void add_apply(CLI::App& app, ApplyOptions& options) {
  CLI::App& command =
      *app.add_subcommand("apply", "Apply the mobility to forces, draw noise, or sum charges");
  add_path(command, "IN", options.input,
           "HDF5 with /positions, and /box, /radii, /forces or /charges")
      ->required();
  add_path(command, "OUT", options.output, "A new HDF5 file for the results")->required();
  add_count(command, "--noise", options.noise_columns, "Draw K vectors with covariance M")
      ->type_name("K");
  add_overrides(command, options.overrides);
  command.callback([&options] { apply_command(options); });
}

void add_analyze(CLI::App& app, AnalyzeOptions& options) {
  CLI::App& command =
      *app.add_subcommand("analyze", "Find g(r), S(q), H(q) and the MSD from a run's trajectory");
  add_path(command, "DIR", options.directory, "The run's directory")->required();
  add_path(command, "-o,--output", options.output, "Write here, not to DIR/analysis.json");
  add_count(command, "--frames", options.frames, "Take the structure from up to K frames a stage")
      ->type_name("K")
      ->capture_default_str();
  command.add_option("--r-max", options.r_max, "The range of g(r); by default 10 radii")
      ->type_name("R")
      ->check(require_positive);
  command
      .add_option("--q-max", options.q_max, "That of S(q) and H(q); by default 10 over the radius")
      ->type_name("Q")
      ->check(require_positive);
  add_overrides(command, options.overrides);
  command.callback([&options] { analyze_command(options); });
}

void add_export(CLI::App& app, ExportOptions& options) {
  CLI::App& command = *app.add_subcommand("export", "Write a trajectory as text, for OVITO or VMD");
  add_path(command, "IN", options.input, "A run's directory, or a trajectory")->required();
  add_path(command, "OUT", options.output, "A new .xyz, .lammpstrj or .dump file")->required();
  add_count(command, "--every", options.every, "Take every Kth frame")->type_name("K");
  command.callback([&options] { export_command(options); });
}

void add_validate(CLI::App& app, ValidateOptions& options) {
  CLI::App& command = *app.add_subcommand("validate", "Check the physics against known answers");
  command.add_option("CASE", options.cases, "Run only these cases");
  command.add_flag("--full", options.full, "Run about ten times longer, for narrower bands");
  add_path(command, "-o,--output", options.directory, "Write validation.json into this directory");
  add_overrides(command, options.overrides);
  command.footer(list_validation_cases());
  command.callback([&options] { validate_command(options); });
}

void add_sweep(CLI::App& app, SweepOptions& options, int& status) {
  CLI::App& command = *app.add_subcommand("sweep", "Run what is missing of a parameter sweep");
  add_path(command, "SWEEP", options.file, "The sweep's YAML file")->required();
  add_path(command, "-o,--output", options.directory, "Write here, not to output.directory");
  add_overrides(command, options.overrides);
  command.add_flag("--slurm", options.slurm, "Submit the runs as job arrays, and return");
  command.add_flag("--dry-run", options.dry_run,
                   "Check every point and list what is missing; write and submit nothing");
  command.callback([&options, &status] { status = sweep_command(options); });
}

void add_collect(CLI::App& app, std::string& directory, int& status) {
  CLI::App& command =
      *app.add_subcommand("collect", "Show how far a sweep is, and write its results so far");
  add_path(command, "DIR", directory, "The sweep's directory")->required();
  command.callback([&directory, &status] { status = collect_command(directory); });
}

void add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App& command = *app.add_subcommand("bench", "Time a step and a product on this machine");
  add_count(command, "--particles", options.particles, "The number of spheres")
      ->type_name("N")
      ->capture_default_str();
  add_overrides(command, options.overrides);
  command.add_flag("--mixture", options.mixture, "Spread the radii evenly from 0.5 to 1");
  command.add_flag("--scan", options.scan, "Also time each cutoff and order that is not pinned");
  add_path(command, "--json", options.json, "Also write the results to this new file");
  command.callback([&options] { bench_command(options); });
}

int parse_and_run(int argc, char** argv) {
  int status = kDone;
  CLI::App app("Brownian dynamics with hydrodynamic interactions", "perrin");
  app.set_version_flag("--version", fmt::format("perrin {}", version()));
  app.require_subcommand(0, 1);
  RunOptions run;
  ApplyOptions apply;
  AnalyzeOptions analyze;
  ExportOptions exported;
  ValidateOptions validate;
  SweepOptions sweep;
  std::string collected;
  BenchOptions bench;
  add_run(app, run, status);
  add_sweep(app, sweep, status);
  add_collect(app, collected, status);
  add_apply(app, apply);
  add_analyze(app, analyze);
  add_export(app, exported);
  add_validate(app, validate);
  add_bench(app, bench);
  app.add_subcommand("info", "Show the hardware that Perrin can use")->callback(info_command);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw InputError(fmt::format("{}. See `perrin {}--help`.", error.what(),
                                 chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  return status;
}

ExitStatus fail(ExitStatus status, const char* message) {
  std::fprintf(stderr, "perrin: error: %s\n", printable(message).c_str());
  return status;
}

}  // namespace
}  // namespace perrin

int main(int argc, char** argv) {
  using perrin::fail;
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails the write, like a full disk
  int status = perrin::kDone;
  try {
    status = perrin::parse_and_run(argc, argv);
  } catch (const perrin::InputError& error) {
    return fail(perrin::kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return fail(perrin::kFailed, "out of memory");
  } catch (const std::exception& error) {
    return fail(perrin::kFailed, error.what());
  }
  if (std::fflush(stdout) != 0) return fail(perrin::kFailed, "cannot write to standard output");
  return status;
}
