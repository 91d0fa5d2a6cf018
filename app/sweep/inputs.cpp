#include "app/sweep/inputs.hpp"

#include <fmt/core.h>

#include <fstream>
#include <stdexcept>

#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "app/sweep/hash.hpp"

namespace perrin::sweep {
namespace {

namespace fs = std::filesystem;

std::uint64_t hash_of_file(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string piece(std::size_t{1} << 20U, '\0');
  std::uint64_t hash = 0;
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0)
    hash = hash_of_text({piece.data(), static_cast<std::size_t>(stream.gcount())}, hash);
  return hash;
}

template <class Visit>
void for_each_input(Config& config, Visit visit) {
  change_throughout(config, [&](Config& each) {
    if (each.particles.file) visit(*each.particles.file);
    for (Force& force : each.forces) {
      auto* pair = std::get_if<PairForce>(&force.law);
      if (pair != nullptr && !pair->knots.empty()) visit(pair->file);
    }
  });
}

}  // namespace

void Inputs::add(Config config) {
  for_each_input(config, [&](const fs::path& file) {
    if (!hashes_.contains(file)) hashes_[file] = hash_of_file(file);
  });
}

fs::path Inputs::copy_of(const fs::path& file, const fs::path& directory) const {
  return fs::absolute(directory) / "inputs" / fmt::format("{:016x}", hash_of(file)) /
         file.filename();
}

void Inputs::copy_into(const fs::path& directory) const {
  for (const auto& entry : hashes_) {
    const fs::path& file = entry.first;
    const fs::path copy = copy_of(file, directory);
    if (is_taken(copy)) continue;
    create_output_directory(copy.parent_path());
    replace_file(copy, [&](const fs::path& draft) {
      fs::copy_file(file, draft, fs::copy_options::overwrite_existing);
      if (hash_of_file(draft) != entry.second)
        throw std::runtime_error(file.string() + " has changed meanwhile; run the sweep again");
    });
  }
}

Config Inputs::with_copies(Config config, const fs::path& directory) const {
  for_each_input(config, [&](fs::path& file) { file = copy_of(file, directory); });
  return config;
}

}  // namespace perrin::sweep
