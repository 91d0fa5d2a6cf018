#include "app/rate_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "app/version.hpp"

namespace perrin {
namespace {

namespace fs = std::filesystem;

/// Empty if the user has no home.
fs::path cache_file() {
  const std::string name = fmt::format("perrin/rates-{}-{}.json", version(), kCostModelRevision);
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && fs::path(cache).is_absolute()) return fs::path(cache) / name;
  const char* home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache" / name : fs::path();
}

RateBook::Pages read_pages(const fs::path& file) {
  try {
    return nlohmann::json::parse(std::ifstream(file)).get<RateBook::Pages>();
  } catch (const std::exception&) {
    return {};
  }
}

class RateCache final : public RateBook {
 public:
  explicit RateCache(fs::path file) : RateBook(read_pages(file)), file_(std::move(file)) {}

 private:
  /// Many processes may share the file, so it is merged and then replaced whole.
  void keep(const Pages& pages) override {
    Pages all = pages;
    all.merge(read_pages(file_));
    std::error_code ignored;
    fs::create_directories(file_.parent_path(), ignored);
    const fs::path draft = fmt::format("{}.{}", file_.string(), getpid());
    if (std::ofstream(draft) << nlohmann::json(all) << std::endl) fs::rename(draft, file_, ignored);
    fs::remove(draft, ignored);
  }

  fs::path file_;
};

}  // namespace

std::shared_ptr<RateBook> open_rate_cache(CacheAccess access) {
  const fs::path file = cache_file();
  if (access == CacheAccess::kReadOnly || file.empty()) {
    return std::make_shared<RateBook>(read_pages(file));
  }
  return std::make_shared<RateCache>(file);
}

}  // namespace perrin
