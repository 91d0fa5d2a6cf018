// Preloaded to kill the program in the write to its trajectory, or to that file's journal, whose
// number is PERRIN_CUT_WRITE. As under a real SIGKILL, the write ends at a page boundary.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

bool is_fatal(int descriptor) {
  static int writes_left = std::stoi(std::getenv("PERRIN_CUT_WRITE"));
  const auto file = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
  return file.filename().string().starts_with("trajectory.h5md") && --writes_left == 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
extern "C" ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  if (is_fatal(descriptor)) {
    constexpr size_t kPage = 4096;
    const size_t in_first_page = kPage - offset % kPage;
    if (size > in_first_page) syscall(SYS_pwrite64, descriptor, bytes, in_first_page, offset);
    std::raise(SIGKILL);
  }
  return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite64(int descriptor, const void* bytes, size_t size, off_t offset) {
  return pwrite(descriptor, bytes, size, offset);
}
