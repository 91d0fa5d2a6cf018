#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <stdexcept>

#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/config/config.hpp"
#include "app/config/words.hpp"
#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "validation/report.hpp"

namespace perrin {
namespace {

using validation::Case;

/// In the suite's order; all of them if none is named.
std::vector<const Case*> choose_cases(const std::vector<std::string>& names) {
  Words known;
  std::vector<const Case*> chosen;
  for (const Case* subject : validation::all_cases()) {
    known.push_back(subject->name);
    if (names.empty() || std::ranges::count(names, subject->name) > 0) chosen.push_back(subject);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError(
        fmt::format("there is no case {}; {}", in_quotes(name), suggestion(name, known)));
  }
  return chosen;
}

/// Creates nothing, since a run may yet refuse a setting.
void require_room_for(std::filesystem::path path) {
  while (path.has_parent_path() && !is_taken(path.parent_path())) path = path.parent_path();
  require_creatable(path);
}

std::string describe(const HardwareInfo& hardware, const Machine& machine, int card) {
  const std::string cpu = fmt::format("{} threads ({})", hardware.threads, hardware.simd);
  return machine.accelerator ? fmt::format("{}, {}", cpu, hardware.cards.at(card).name) : cpu;
}

/// Each hundredth on a terminal, and each tenth in a log.
std::function<void(double)> progress_on(Console& console) {
  return [&console, shown = 0](double share) mutable {
    const int stride = console.is_terminal() ? 1 : 10;
    const int percent = static_cast<int>(100 * share) / stride * stride;
    if (percent <= shown) return;
    shown = percent;
    const std::string line = fmt::format("about {}% done", percent);
    console.is_terminal() ? console.show_status(line) : console.note(line);
  };
}

}  // namespace

std::string list_validation_cases() {
  std::string list = "Cases:";
  for (const Case* subject : validation::all_cases()) {
    list += fmt::format("\n  {:<28}{}", subject->name, subject->title);
  }
  return list;
}

void validate_command(const ValidateOptions& options) {
  const std::vector<const Case*> cases = choose_cases(options.cases);
  const ApplyConfig config = load_validate_config(options.overrides);
  Console console;
  Machine machine;
  try {
    machine = assemble_machine(config.compute, CacheAccess::kReadOnly, console.notifier());
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }
  const HardwareInfo hardware = describe_hardware();
  std::optional<std::filesystem::path> file;
  if (options.directory) {
    file = std::filesystem::path(*options.directory) / "validation.json";
    require_room_for(*file);
  }

  validation::SuiteSettings settings;
  settings.effort.full = options.full;
  settings.seed = config.seed;
  settings.overrides = options.overrides;
  settings.workers = hardware.threads;
  const auto rates = open_rate_cache(CacheAccess::kReadOnly);
  settings.make_machine = [&] {
    ComputeSettings compute = config.compute;
    compute.threads = 1;
    return machine_among_others(compute, rates);
  };
  settings.on_progress = [&console, show = progress_on(console)](double share) {
    console.release_notes();
    show(share);
  };
  const std::string where =
      describe(hardware, machine, config.compute.gpus.empty() ? 0 : config.compute.gpus[0]);
  console.note(fmt::format("validating on {}", where));
  const validation::SuiteReport suite = validation::run_suite(cases, settings);
  console.end_status();

  fmt::print("{}", validation::to_text(suite, settings));
  if (file) {
    create_output_directory(file->parent_path());
    write_new_file(*file, validation::to_json(suite, settings, where));
  }
  if (suite.passed()) return;
  std::fflush(stdout);  // so that in a shared log the message follows the table
  throw std::runtime_error("the validation failed");
}

}  // namespace perrin
