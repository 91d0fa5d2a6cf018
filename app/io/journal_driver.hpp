#pragma once

#include <hdf5.h>

namespace perrin::hdf5 {

/// HDF5's usual file driver, with a Journal beside each file that it opens. HDF5 rewrites the
/// blocks of its indices in place, and one that is half written fails its checksum for good.
hid_t journal_driver();

}  // namespace perrin::hdf5
