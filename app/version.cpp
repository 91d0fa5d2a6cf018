#include "app/version.hpp"

namespace perrin {

const char* version() { return PERRIN_VERSION; }

}  // namespace perrin
