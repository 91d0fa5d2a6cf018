#include "app/io/journal_driver.hpp"

#include <exception>
#include <map>
#include <string>

#include "app/io/hdf5.hpp"
#include "app/io/journal.hpp"

namespace perrin::hdf5 {
namespace {

/// What does the work. Its table of functions is public only through a file that it has opened.
H5FD_class_t usual_driver;

/// Only HDF5's callbacks use this, and it never runs two at once. It outlives the threads that may
/// still write at exit.
std::map<const H5FD_t*, Journal>& journals() {
  static auto* const of_open_files = new std::map<const H5FD_t*, Journal>;
  return *of_open_files;
}

/// No exception may pass through the library.
herr_t report_to_library(const std::exception& error) {
  H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_WRITEERROR, "%s",
           error.what());
  return -1;
}

H5FD_t* open_with_journal(const char* name, unsigned flags, hid_t access, haddr_t most_bytes) {
  H5FD_t* file = usual_driver.open(name, flags, access, most_bytes);
  if (file == nullptr) return nullptr;
  try {
    journals().try_emplace(file, name);
    return file;
  } catch (const std::exception& error) {
    usual_driver.close(file);
    report_to_library(error);
    return nullptr;
  }
}

herr_t close_with_journal(H5FD_t* file) {
  journals().erase(file);
  return usual_driver.close(file);
}

herr_t write_with_journal(H5FD_t* file, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          std::size_t size, const void* bytes) {
  const auto write = [&] { return usual_driver.write(file, kind, transfer, offset, size, bytes); };
  // Values need none: those of a series that are in the file already are rewritten as they were.
  if (kind == H5FD_MEM_DRAW || !can_be_cut(offset, size)) return write();
  try {
    Overwrite change{offset, std::string(size, '\0'), {static_cast<const char*>(bytes), size}};
    if (usual_driver.read(file, kind, transfer, offset, size, change.before.data()) < 0) return -1;
    Journal& journal = journals().at(file);
    journal.begin(change);
    if (write() < 0) return -1;
    journal.end();
    return 0;
  } catch (const std::exception& error) {
    return report_to_library(error);
  }
}

hid_t register_journal_driver() {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_sec2(access.id());
  H5FD_t* sample = H5FDopen("/dev/null", H5F_ACC_RDONLY, access.id(), HADDR_UNDEF);
  if (sample == nullptr) throw Error("cannot open /dev/null");
  usual_driver = *sample->cls;
  H5FDclose(sample);

  H5FD_class_t driver = usual_driver;
  driver.name = "perrin_journal";
  driver.terminate = nullptr;
  driver.open = open_with_journal;
  driver.close = close_with_journal;
  driver.write = write_with_journal;
  return Handle(H5FDregister(&driver)).release();
}

}  // namespace

hid_t journal_driver() {
  static const hid_t driver = register_journal_driver();
  return driver;
}

}  // namespace perrin::hdf5
