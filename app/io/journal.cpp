#include "app/io/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <optional>
#include <system_error>

#include "app/formats.hpp"
#include "app/io/new_file.hpp"
#include "core/errors.hpp"

namespace perrin {
namespace {

/// The file begins with this. The bytes before and after follow, `size` of each.
struct JournalHead {
  std::uint64_t format_version = kJournalFormat;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  ///< 0 between writes
};
static_assert(std::endian::native == std::endian::little);

/// Claimed at the start, so that a full disk is met elsewhere first. It holds any block of an index
/// of up to 1e8 chunks.
constexpr off_t kJournalBytes = 1 << 16;

void write_at(const Descriptor& file, std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) throw std::system_error(errno, std::generic_category());
    offset += written;
    bytes.remove_prefix(written);
  }
}

/// It lies within one page, so it is written whole or not at all.
void write_head(const Descriptor& journal, const JournalHead& head) {
  write_at(journal, 0, {reinterpret_cast<const char*>(&head), sizeof head});
}

Descriptor create_journal(const std::filesystem::path& path) {
  unlink(path.c_str());
  Descriptor journal(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!journal.is_open()) throw std::system_error(errno, std::generic_category(), "its journal");
  RemoveUnlessKept unfinished(path);
  const int failure = posix_fallocate(journal.number(), 0, kJournalBytes);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "its journal");
  write_head(journal, {});
  unfinished.keep();
  return journal;
}

std::string next_bytes(std::istream& file, std::uint64_t size) {
  std::string bytes(size, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::optional<Overwrite> write_under_way(const std::filesystem::path& path) {
  std::ifstream journal(path, std::ios::binary);
  JournalHead head;
  if (!journal.read(reinterpret_cast<char*>(&head), sizeof head)) return std::nullopt;
  if (head.format_version > kJournalFormat) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(),
                                 too_new(head.format_version, kJournalFormat)));
  }
  if (head.size > (std::filesystem::file_size(path) - sizeof head) / 2) return std::nullopt;
  return Overwrite{head.offset, next_bytes(journal, head.size), next_bytes(journal, head.size)};
}

std::optional<Overwrite> find_cut_write(const std::filesystem::path& path) {
  std::optional<Overwrite> write = write_under_way(journal_of(path));
  if (!write) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  const std::string found =
      next_bytes(file.seekg(static_cast<std::streamoff>(write->offset)), write->after.size());
  if (!file || found == write->before || found == write->after) return std::nullopt;
  const auto cut = std::ranges::mismatch(found, write->after).in1 - found.begin();
  return found.substr(cut) == write->before.substr(cut) ? write : std::nullopt;
}

}  // namespace

std::filesystem::path journal_of(const std::filesystem::path& file) {
  return file.string() + ".journal";
}

Journal::Journal(const std::filesystem::path& file)
    : path_(std::filesystem::absolute(journal_of(file))), descriptor_(create_journal(path_)) {}

Journal::~Journal() {
  if (!is_writing_) unlink(path_.c_str());
}

void Journal::begin(const Overwrite& write) {
  write_at(descriptor_, sizeof(JournalHead), write.before + write.after);
  write_head(descriptor_, {.offset = write.offset, .size = write.after.size()});
  is_writing_ = true;
}

void Journal::end() {
  is_writing_ = false;
  write_head(descriptor_, {});
}

bool has_cut_write(const std::filesystem::path& file) { return find_cut_write(file).has_value(); }

void complete_cut_write(const std::filesystem::path& file) {
  const std::optional<Overwrite> write = find_cut_write(file);
  if (!write) return;
  const Descriptor target(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  if (!target.is_open()) throw write_failure(file, last_system_error());
  try {
    write_at(target, write->offset, write->after);
  } catch (const std::system_error& error) {
    throw write_failure(file, error.what());
  }
  force_to_disk(file);
}

}  // namespace perrin
