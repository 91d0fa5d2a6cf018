#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace perrin {

/// Whether anything has this name, be it only a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);

/// Throws InputError if `path` is taken or its directory cannot be written. This spares the user a
/// computation whose result has nowhere to go; only creating the file settles a race.
void require_creatable(const std::filesystem::path& path);

std::runtime_error write_failure(const std::filesystem::path& path, std::string_view reason);

/// A text file that is only added to.
class GrowingTextFile {
 public:
  /// Throws InputError if the name is taken, even by a process that got there a moment earlier.
  explicit GrowingTextFile(std::filesystem::path path);
  /// Creates the file or goes on with it, after cutting it to `bytes`.
  GrowingTextFile(std::filesystem::path path, std::uintmax_t bytes);

  /// The text is with the operating system when this returns.
  void write(std::string_view text);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> file_;
};

/// Removes a file that this process has created, unless it is declared complete.
class RemoveUnlessKept {
 public:
  explicit RemoveUnlessKept(std::filesystem::path path) : path_(std::move(path)) {}
  ~RemoveUnlessKept();
  RemoveUnlessKept(const RemoveUnlessKept&) = delete;
  RemoveUnlessKept& operator=(const RemoveUnlessKept&) = delete;

  void keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

/// Creates the file with all of the text, or leaves no file.
void write_new_file(const std::filesystem::path& path, std::string_view text);

/// Returns when the file's content, or the directory's list, would survive a loss of power.
void force_to_disk(const std::filesystem::path& path);

/// Has `write` create a draft, which then takes the place of `path` in one step. The directory
/// must be locked.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path& draft)>& write);
void replace_text(const std::filesystem::path& path, std::string_view text);

}  // namespace perrin
