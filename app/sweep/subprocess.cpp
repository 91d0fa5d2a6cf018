#include "app/sweep/subprocess.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "app/io/descriptor.hpp"

namespace perrin::sweep {
namespace {

std::string content_of(const Descriptor& file) {
  std::string text(lseek(file.number(), 0, SEEK_END), '\0');
  text.resize(std::max<ssize_t>(0, pread(file.number(), text.data(), text.size(), 0)));
  return text;
}

}  // namespace

std::optional<Reply> call(std::vector<std::string> command) {
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.number(), STDERR_FILENO);
  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, there is no status to wait for
  pid_t child = 0;
  const int fault =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (fault == ENOENT) return std::nullopt;
  int status = 0;
  if (fault != 0 || !output.is_open() || !errors.is_open() || waitpid(child, &status, 0) < 0)
    throw std::system_error(fault != 0 ? fault : errno, std::generic_category(),
                            "cannot run " + command[0]);
  return Reply{status == 0, content_of(output), content_of(errors)};
}

}  // namespace perrin::sweep
