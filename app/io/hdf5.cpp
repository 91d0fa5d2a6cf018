#include "app/io/hdf5.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <string_view>
#include <system_error>

#include "app/io/journal_driver.hpp"

namespace perrin::hdf5 {
namespace {

/// Call on every thread that uses the library: each has its own error printer.
void prepare_library() {
  H5dont_atexit();  // the exit handler crashes on a file that could not be flushed
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::string innermost_reason() {
  std::string reason = "unknown HDF5 error";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);

  // A failed system call is described with its time, offsets and buffer addresses.
  constexpr std::string_view kSystemReason = "error message = '";
  const std::size_t mark = reason.find(kSystemReason);
  if (mark == std::string::npos) return reason;
  const std::size_t start = mark + kSystemReason.size();
  return reason.substr(start, reason.find('\'', start) - start);
}

template <class Status>
Status check(Status status) {
  if (status < 0) throw Error(innermost_reason());
  return status;
}

int rank_of(const Shape& shape) { return static_cast<int>(shape.size()); }

Handle make_space(const Shape& shape) {
  return Handle(H5Screate_simple(rank_of(shape), shape.data(), nullptr));
}

Handle making_parent_groups() {
  Handle properties(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(properties.id(), 1));
  return properties;
}

hsize_t count_rows(const Shape& shape, hid_t type, std::size_t bytes) {
  return bytes / std::accumulate(shape.begin() + 1, shape.end(), hsize_t{H5Tget_size(type)},
                                 std::multiplies<>());
}

Handle select_rows(const Handle& dataset, hsize_t first, const Shape& count) {
  Shape start(count.size(), 0);
  start[0] = first;
  Handle rows(H5Dget_space(dataset.id()));
  check(
      H5Sselect_hyperslab(rows.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  return rows;
}

Handle variable_text() {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), H5T_VARIABLE));
  check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
  return type;
}

/// Texts as fixed-length strings, which is what H5MD prescribes.
struct PaddedTexts {
  Handle type;
  std::string characters;
};

PaddedTexts pad(const std::vector<std::string>& texts) {
  std::size_t width = 1;
  for (const std::string& text : texts) width = std::max(width, text.size());
  PaddedTexts padded{Handle(H5Tcopy(H5T_C_S1)), {}};
  check(H5Tset_size(padded.type.id(), width));
  check(H5Tset_strpad(padded.type.id(), H5T_STR_NULLPAD));
  check(H5Tset_cset(padded.type.id(), H5T_CSET_UTF8));
  for (const std::string& text : texts) {
    padded.characters.append(text).append(width - text.size(), '\0');
  }
  return padded;
}

Handle in_format_110() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_libver_bounds(access.id(), H5F_LIBVER_V110, H5F_LIBVER_V110));
  return access;
}

Handle with_journal() {
  Handle access = in_format_110();
  check(H5Pset_driver(access.id(), journal_driver(), nullptr));
  return access;
}

/// `chunk` may be empty for none.
Handle make_layout(const Shape& chunk, Checksums checksums) {
  Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  if (chunk.empty()) return layout;
  check(H5Pset_chunk(layout.id(), rank_of(chunk), chunk.data()));
  if (checksums == Checksums::kOn) check(H5Pset_fletcher32(layout.id()));
  return layout;
}

struct FileEnd {
  int descriptor;
  off_t offset;  ///< of the first byte that HDF5 has not allocated
};

FileEnd find_end(hid_t file) {
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor));
  hsize_t size = 0;
  check(H5Fget_filesize(file, &size));
  return {*static_cast<int*>(descriptor), static_cast<off_t>(size)};
}

}  // namespace

Handle::Handle(hid_t id) : id_(check(id)) {}

Handle::~Handle() {
  if (id_ == H5I_INVALID_HID) return;
  // If a dataset cannot be flushed, only H5Dclose forgets it; its file's closing would then crash.
  (H5Iget_type(id_) == H5I_DATASET ? H5Dclose : H5Idec_ref)(id_);
}

Shape Dataset::shape() const {
  const Handle space(H5Dget_space(handle_.id()));
  Shape extents(check(H5Sget_simple_extent_ndims(space.id())));
  check(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr));
  return extents;
}

bool Dataset::holds_numbers() const {
  const Handle type(H5Dget_type(handle_.id()));
  const H5T_class_t kind = H5Tget_class(type.id());
  return kind == H5T_INTEGER || kind == H5T_FLOAT;
}

std::size_t Dataset::bytes_as(hid_t type, std::optional<hsize_t> rows) const {
  Shape extents = shape();
  if (rows) extents.at(0) = *rows;
  std::size_t bytes = H5Tget_size(type);
  for (const hsize_t extent : extents) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) throw Error("it is too large");
  }
  return bytes;
}

void Dataset::read(hid_t type, void* values) const {
  check(H5Dread(handle_.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

void Dataset::read_rows(hsize_t first, hsize_t count, hid_t type, void* values) const {
  Shape extents = shape();
  extents.at(0) = count;
  const Handle rows = select_rows(handle_, first, extents);
  const Handle memory = make_space(extents);
  check(H5Dread(handle_.id(), type, memory.id(), rows.id(), H5P_DEFAULT, values));
}

std::vector<std::string> Dataset::read_texts() const {
  const Handle type(H5Dget_type(handle_.id()));
  if (H5Tget_class(type.id()) != H5T_STRING || H5Tis_variable_str(type.id()) != 0) {
    throw Error("names are not stored as fixed-length strings");
  }
  std::string characters(bytes_as(type.id()), '\0');
  read(type.id(), characters.data());
  std::vector<std::string> texts;
  const std::size_t width = H5Tget_size(type.id());
  for (std::size_t start = 0; start < characters.size(); start += width) {
    const std::string padded = characters.substr(start, width);
    texts.push_back(padded.substr(0, padded.find('\0')));
  }
  return texts;
}

void Dataset::write_rows(hsize_t first, hid_t type, std::span<const std::byte> values) {
  Shape count = shape();
  count[0] = count_rows(count, type, values.size());
  const Handle rows = select_rows(handle_, first, count);
  const Handle memory = make_space(count);
  check(H5Dwrite(handle_.id(), type, memory.id(), rows.id(), H5P_DEFAULT, values.data()));
  check(H5Dflush(handle_.id()));  // a failure to write on closing would go unseen
}

void Dataset::append(hid_t type, std::span<const std::byte> values) {
  prepare_library();
  Shape grown = shape();
  const hsize_t first = grown[0];
  grown[0] += count_rows(grown, type, values.size());
  check(H5Dset_extent(handle_.id(), grown.data()));
  write_rows(first, type, values);
}

void Dataset::cut_to(hsize_t rows) {
  Shape extents = shape();
  if (std::exchange(extents.at(0), rows) <= rows) return;
  check(H5Dset_extent(handle_.id(), extents.data()));
  check(H5Dflush(handle_.id()));
}

File File::open_to_read(const std::filesystem::path& path) {
  prepare_library();
  return File(Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)));
}

File File::open_to_follow(const std::filesystem::path& path) {
  prepare_library();
  // What fails its checksum may be half written, and is read again after waits that double from a
  // nanosecond. With the default of 100 attempts, real damage would be waited on for ever.
  constexpr unsigned kAttempts = 28;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_metadata_read_attempts(access.id(), kAttempts));
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access.id()));
  // HDF5 1.14 leaves this check out for a follower, and reads zeros for what is missing.
  haddr_t recorded_size = 0;
  check(H5Fget_eoa(file.id(), &recorded_size));
  if (std::filesystem::file_size(path) < recorded_size) throw Error("truncated file");
  return File(std::move(file));
}

File File::open_to_continue(const std::filesystem::path& path) {
  prepare_library();
  const Handle access = with_journal();
  check(H5Pset_file_locking(access.id(), false, true));  // a reader's lock must not stop a run
  // A writer reads only what it wrote, so waiting would not mend a bad checksum.
  check(H5Pset_metadata_read_attempts(access.id(), 1));
  // What h5clear does: a dead writer has left its mark, and the file's length out of date.
  hbool_t yes = true;
  check(H5Pset(access.id(), "clear_status_flags", &yes));
  check(H5Pset(access.id(), "skip_eof_check", &yes));
  // Never in the plain mode, not even for a moment: no follower opens a file with that mode's mark.
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR | H5F_ACC_SWMR_WRITE, access.id()));
  check(H5Fincrement_filesize(file.id(), 0));
  return File(std::move(file));
}

File File::create(const std::filesystem::path& path, Checksums checksums) {
  prepare_library();
  File file(Handle(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, in_format_110().id())));
  file.checksums_ = checksums;
  return file;
}

File File::create_with_journal(const std::filesystem::path& path) {
  prepare_library();
  return File(Handle(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, with_journal().id())));
}

bool File::contains(const std::string& path) const {
  return check(H5Lexists(handle_.id(), path.c_str(), H5P_DEFAULT)) > 0;
}

Dataset File::open_dataset(const std::string& path) const {
  return Dataset(Handle(H5Dopen2(handle_.id(), path.c_str(), H5P_DEFAULT)));
}

void File::create_group(const std::string& path) {
  const Handle group(H5Gcreate2(handle_.id(), path.c_str(), making_parent_groups().id(),
                                H5P_DEFAULT, H5P_DEFAULT));
}

void File::create_hard_link(const std::string& path, const std::string& target) {
  check(H5Lcreate_hard(handle_.id(), target.c_str(), handle_.id(), path.c_str(),
                       making_parent_groups().id(), H5P_DEFAULT));
}

Dataset File::create_dataset(const std::string& path, hid_t type, const Shape& shape) {
  constexpr hsize_t kMostRowsInChunk = 1 << 16;
  Shape chunk = checksums_ == Checksums::kOn ? shape : Shape{};  // only chunks can have them
  if (!chunk.empty()) chunk[0] = std::min(chunk[0], kMostRowsInChunk);
  return Dataset(Handle(H5Dcreate2(handle_.id(), path.c_str(), type, make_space(shape).id(),
                                   making_parent_groups().id(), make_layout(chunk, checksums_).id(),
                                   H5P_DEFAULT)));
}

Dataset File::create_series(const std::string& path, hid_t type, const Shape& row,
                            const Shape& chunk) {
  Shape shape{0};
  shape.insert(shape.end(), row.begin(), row.end());
  Shape limit = shape;
  limit[0] = H5S_UNLIMITED;
  const Handle space(H5Screate_simple(rank_of(shape), shape.data(), limit.data()));
  const Handle layout = make_layout(chunk, checksums_);
  // Cutting drops the rows before it lowers their count, so a reader may find rows that are gone.
  constexpr double kGone = std::numeric_limits<double>::quiet_NaN();
  if (H5Tget_class(type) == H5T_FLOAT)
    check(H5Pset_fill_value(layout.id(), number_type<double>(), &kGone));
  return Dataset(Handle(H5Dcreate2(handle_.id(), path.c_str(), type, space.id(),
                                   making_parent_groups().id(), layout.id(), H5P_DEFAULT)));
}

void File::write_texts(const std::string& path, const std::vector<std::string>& texts) {
  const PaddedTexts padded = pad(texts);
  create_dataset(path, padded.type.id(), {texts.size()})
      .write_rows(0, padded.type.id(), std::as_bytes(std::span(padded.characters)));
}

void File::set_numbers(const std::string& object, const std::string& attribute,
                       const std::vector<int>& values) {
  set_attribute(object, attribute, number_type<int>(), {values.size()}, values.data());
}

void File::set_text(const std::string& object, const std::string& attribute,
                    const std::string& text) {
  const PaddedTexts padded = pad({text});
  set_attribute(object, attribute, padded.type.id(), {}, padded.characters.data());
}

void File::set_unit(const std::string& object, const char* unit) {
  set_attribute(object, "unit", variable_text().id(), {}, static_cast<const void*>(&unit));
}

std::optional<Handle> File::open_attribute(const std::string& object,
                                           const std::string& attribute) const {
  const char* name = attribute.c_str();
  if (check(H5Aexists_by_name(handle_.id(), object.c_str(), name, H5P_DEFAULT)) == 0) return {};
  Handle found(H5Aopen_by_name(handle_.id(), object.c_str(), name, H5P_DEFAULT, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(found.id())).id()) != 1)
    throw Error("a " + attribute + " is not one value");
  return found;
}

std::optional<int> File::whole_number(const std::string& object,
                                      const std::string& attribute) const {
  const std::optional<Handle> found = open_attribute(object, attribute);
  if (!found) return std::nullopt;
  int number = 0;
  check(H5Aread(found->id(), number_type<int>(), &number));
  return number;
}

std::string File::unit_of(const std::string& object) const {
  const std::optional<Handle> attribute = open_attribute(object, "unit");
  if (!attribute) return {};
  char* characters = nullptr;
  check(H5Aread(attribute->id(), variable_text().id(), static_cast<void*>(&characters)));
  const std::string unit = characters != nullptr ? characters : "";
  H5free_memory(characters);
  return unit;
}

void File::set_reference(const std::string& object, const std::string& attribute,
                         const std::string& target) {
  hobj_ref_t reference = 0;
  check(H5Rcreate(&reference, handle_.id(), target.c_str(), H5R_OBJECT, -1));
  set_attribute(object, attribute, H5T_STD_REF_OBJ, {}, &reference);
}

void File::set_texts(const std::string& object, const std::string& attribute,
                     const std::vector<std::string>& texts) {
  const PaddedTexts padded = pad(texts);
  set_attribute(object, attribute, padded.type.id(), {texts.size()}, padded.characters.data());
}

void File::set_attribute(const std::string& object, const std::string& attribute, hid_t type,
                         const Shape& shape, const void* values) {
  const Handle owner(H5Oopen(handle_.id(), object.c_str(), H5P_DEFAULT));
  const Handle created(H5Acreate2(owner.id(), attribute.c_str(), type, make_space(shape).id(),
                                  H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(created.id(), type, values));
}

void File::start_single_writer_mode() { check(H5Fstart_swmr_write(handle_.id())); }

void File::reserve(std::size_t bytes) {
  const FileEnd end = find_end(handle_.id());
  const int failure = posix_fallocate(end.descriptor, end.offset, static_cast<off_t>(bytes));
  if (failure != 0) throw Error(std::generic_category().message(failure));
}

void File::release_reserve() {
  const FileEnd end = find_end(handle_.id());
  if (ftruncate(end.descriptor, end.offset) != 0) {
    throw Error(std::generic_category().message(errno));
  }
}

void File::close() { check(H5Fclose(handle_.release())); }

}  // namespace perrin::hdf5
