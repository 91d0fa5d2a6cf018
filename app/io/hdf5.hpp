#pragma once

#include <hdf5.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/math/vec3.hpp"

/// The little of HDF5 that the files need, with owned handles and exceptions. Objects are named by
/// their path from the root, and the groups on the way are made as needed.
namespace perrin::hdf5 {

/// The library's own reason for a failure. It does not name the file.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Shape = std::vector<hsize_t>;

/// The type of the numbers that a T consists of.
template <class T>
hid_t number_type() {
  if constexpr (std::is_same_v<T, int>) {
    return H5T_NATIVE_INT;
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return H5T_NATIVE_UINT8;
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return H5T_NATIVE_UINT64;
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return H5T_NATIVE_INT64;
  } else {
    static_assert(std::is_same_v<T, double> || std::is_same_v<T, Vec3d> ||
                  std::is_same_v<T, Basis<double>>);
    return H5T_NATIVE_DOUBLE;
  }
}

class Handle {
 public:
  /// Takes what a call returned, and throws Error if that call failed.
  explicit Handle(hid_t id);
  ~Handle();
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&&) = delete;

  [[nodiscard]] hid_t id() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

class Dataset {
 public:
  explicit Dataset(Handle handle) : handle_(std::move(handle)) {}

  [[nodiscard]] Shape shape() const;
  /// Whether it holds integers or floating-point numbers, of any width.
  [[nodiscard]] bool holds_numbers() const;

  /// All of it, converted to the numbers of T.
  template <class T>
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(bytes_as(number_type<T>()) / sizeof(T));
    read(number_type<T>(), values.data());
    return values;
  }

  /// Whole rows, a row being one index of the first dimension.
  template <class T>
  [[nodiscard]] std::vector<T> read_rows(hsize_t first, hsize_t count) const {
    std::vector<T> values(bytes_as(number_type<T>(), count) / sizeof(T));
    read_rows(first, count, number_type<T>(), values.data());
    return values;
  }

  /// A list of fixed-length strings, as `write_texts` makes.
  [[nodiscard]] std::vector<std::string> read_texts() const;

  /// Writes whole rows.
  template <class T>
  void write_rows(hsize_t first, const std::vector<T>& values) {
    write_rows(first, number_type<T>(), std::as_bytes(std::span(values)));
  }

  /// Adds rows to a series, and flushes them to the file.
  template <class T>
  void append(const std::vector<T>& values) {
    append(number_type<T>(), std::as_bytes(std::span(values)));
  }

  /// Drops the rows of a series beyond these.
  void cut_to(hsize_t rows);

 private:
  friend class File;

  [[nodiscard]] std::size_t bytes_as(hid_t type, std::optional<hsize_t> rows = {}) const;
  void read_rows(hsize_t first, hsize_t count, hid_t type, void* values) const;
  void read(hid_t type, void* values) const;
  void write_rows(hsize_t first, hid_t type, std::span<const std::byte> values);
  void append(hid_t type, std::span<const std::byte> values);

  Handle handle_;
};

/// For the values of datasets. The rest of a file always has them.
enum class Checksums { kOff, kOn };

class File {
 public:
  static File open_to_read(const std::filesystem::path& path);
  /// Also opens a file in single-writer mode, whether its writer lives or has died.
  static File open_to_follow(const std::filesystem::path& path);
  /// In the format of HDF5 1.10. Fails if the file exists.
  static File create(const std::filesystem::path& path, Checksums checksums = Checksums::kOff);
  /// The same, for a file that must survive the death of its writer.
  static File create_with_journal(const std::filesystem::path& path);
  /// In single-writer mode and with a new journal, even if its last writer died. The caller must
  /// know that none lives, and have completed any write that was cut.
  static File open_to_continue(const std::filesystem::path& path);

  [[nodiscard]] bool contains(const std::string& path) const;
  [[nodiscard]] Dataset open_dataset(const std::string& path) const;

  void create_group(const std::string& path);
  void create_hard_link(const std::string& path, const std::string& target);
  Dataset create_dataset(const std::string& path, hid_t type, const Shape& shape);
  /// A dataset with no rows yet, which grows without limit along its first dimension.
  Dataset create_series(const std::string& path, hid_t type, const Shape& row, const Shape& chunk);
  void write_texts(const std::string& path, const std::vector<std::string>& texts);

  template <class T>
  void set_number(const std::string& object, const std::string& attribute, T value) {
    set_attribute(object, attribute, number_type<T>(), {}, &value);
  }
  /// Empty if there is no such attribute.
  [[nodiscard]] std::optional<int> whole_number(const std::string& object,
                                                const std::string& attribute) const;
  void set_numbers(const std::string& object, const std::string& attribute,
                   const std::vector<int>& values);
  void set_text(const std::string& object, const std::string& attribute, const std::string& text);
  /// As a string of variable length, which is the only kind that MDAnalysis takes for a unit.
  void set_unit(const std::string& object, const char* unit);
  /// Empty if it has none.
  [[nodiscard]] std::string unit_of(const std::string& object) const;
  void set_reference(const std::string& object, const std::string& attribute,
                     const std::string& target);
  void set_texts(const std::string& object, const std::string& attribute,
                 const std::vector<std::string>& texts);

  /// From here on series may only grow, and in return the file is readable at every moment.
  void start_single_writer_mode();

  /// Claims disk space for what is about to be written. HDF5 cannot close a file properly once one
  /// of its own writes has failed, whereas after a failure here nothing is lost.
  void reserve(std::size_t bytes);
  /// Gives back what was reserved and not used.
  void release_reserve();

  /// Unlike the destructor, reports a failure. Datasets must have been destroyed first.
  void close();

 private:
  explicit File(Handle handle) : handle_(std::move(handle)) {}
  /// Empty if there is none. It must hold one value.
  [[nodiscard]] std::optional<Handle> open_attribute(const std::string& object,
                                                     const std::string& attribute) const;
  void set_attribute(const std::string& object, const std::string& attribute, hid_t type,
                     const Shape& shape, const void* values);

  Handle handle_;
  Checksums checksums_ = Checksums::kOff;
};

}  // namespace perrin::hdf5
