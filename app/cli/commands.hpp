#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perrin {

// A command prints its results on standard output and everything else on standard error. It throws
// InputError for bad input, and any other exception if it fails while working.

enum ExitStatus { kDone = 0, kFailed = 1, kBadInput = 2, kOutOfTime = 3, kStoppedBySignal = 128 };

struct RunOptions {
  std::string config;
  std::optional<std::string> directory;
  bool dry_run = false;
  bool resume = false;
  std::vector<std::string> overrides;
};

struct SweepOptions {
  std::string file;
  std::optional<std::string> directory;
  bool slurm = false;
  bool dry_run = false;
  std::vector<std::string> overrides;
};

struct ApplyOptions {
  std::string input;
  std::string output;
  int noise_columns = 0;
  std::vector<std::string> overrides;
};

struct AnalyzeOptions {
  std::string directory;
  std::optional<std::string> output;
  int frames = 200;
  std::optional<double> r_max;
  std::optional<double> q_max;
  std::vector<std::string> overrides;
};

struct ExportOptions {
  std::string input;
  std::string output;
  int every = 1;
};

struct BenchOptions {
  int particles = 10000;
  std::optional<std::string> json;
  bool scan = false;
  bool mixture = false;
  std::vector<std::string> overrides;
};

struct ValidateOptions {
  std::vector<std::string> cases;
  bool full = false;
  std::optional<std::string> directory;
  std::vector<std::string> overrides;
};

// These return the exit status.
int run_command(const RunOptions& options);
int sweep_command(const SweepOptions& options);
int collect_command(const std::string& directory);

void apply_command(const ApplyOptions& options);
void analyze_command(const AnalyzeOptions& options);
void export_command(const ExportOptions& options);
void validate_command(const ValidateOptions& options);
void bench_command(const BenchOptions& options);
void info_command();

/// For the help text.
std::string list_validation_cases();

}  // namespace perrin
