#include "app/start/xyz.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "app/config/number.hpp"
#include "app/config/words.hpp"
#include "app/start/xyz_comment.hpp"

namespace perrin {
namespace {

/// Gives out trimmed lines, and can return to one.
class LineReader {
 public:
  struct Place {
    std::streamoff offset = 0;
    std::size_t lines_read = 0;
  };

  LineReader(std::istream& stream, std::string source)
      : stream_(stream), source_(std::move(source)) {}

  /// Valid until the next call.
  std::optional<std::string_view> next() {
    stream_.getline(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    if (stream_.bad()) fail("reading failed after this line; check the file and its disk");
    if (stream_.gcount() == 0) return std::nullopt;
    place_.offset += stream_.gcount();
    ++place_.lines_read;
    if (stream_.fail()) fail("this line is longer than 1 MiB; give an XYZ file, as plain text");
    std::string_view line(buffer_.data(), stream_.gcount() - (stream_.eof() ? 0 : 1));
    // Files that were joined have a mark at the start of each.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    return trimmed(line);
  }

  std::optional<std::string_view> next_with_text() {
    auto line = next();
    while (line && line->empty()) line = next();
    return line;
  }

  [[nodiscard]] Place place() const { return place_; }

  void return_to(Place place) {
    stream_.clear();
    stream_.seekg(place.offset);
    place_ = place;
  }

  /// Of the last line that was read.
  [[nodiscard]] Origin origin() const { return {source_, place_.lines_read}; }
  [[noreturn]] void fail(std::string_view problem) const { fail_at(origin(), "", problem); }

 private:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;

  std::istream& stream_;
  std::string source_;
  std::string buffer_ = std::string(kLongestLine, '\0');
  Place place_;
};

struct FrameStart {
  LineReader::Place after_count;
  std::uint64_t count = 0;
};

[[noreturn]] void fail_on_count(const LineReader& lines, std::string_view line,
                                const std::vector<FrameStart>& frames) {
  if (!frames.empty()) {
    lines.fail(
        fmt::format("found {} after the {} particles that line {} announces; correct that count, "
                    "or remove what is not a frame",
                    in_quotes(line), frames.back().count, frames.back().after_count.lines_read));
  }
  if (line.find('\0') != std::string_view::npos) {
    lines.fail("this is not plain text; give an XYZ file, uncompressed and saved as UTF-8");
  }
  if (line.find('\r') != std::string_view::npos) {
    lines.fail("lines end in a bare carriage return; save the file with Unix or Windows line ends");
  }
  lines.fail(
      fmt::format("found {}; an XYZ file starts with the number of particles, alone on its line",
                  in_quotes(line)));
}

/// Counting lines first means that no memory is spent on a count that the file does not bear out.
void skip_frame(LineReader& lines, const FrameStart& frame, std::size_t index) {
  const Origin count_line = lines.origin();
  lines.next();
  for (std::uint64_t found = 0; found < frame.count; ++found) {
    if (lines.next_with_text()) continue;
    fail_at(
        count_line, "",
        fmt::format("announces {} particles, but the file ends after {}; {}", frame.count, found,
                    index == 0 ? "correct the count, and check that one comment line follows it"
                               : fmt::format("for the last whole frame, set particles.frame to {}",
                                             index - 1)));
  }
}

FrameStart find_frame(LineReader& lines, std::int64_t wanted) {
  std::vector<FrameStart> frames;
  while (const auto line = lines.next_with_text()) {
    const auto count = parse_whole(*line);
    if (!count) fail_on_count(lines, *line, frames);
    // Stopping only at the next count shows that the wanted frame's own count was not too low.
    if (wanted >= 0 && std::ssize(frames) > wanted) break;
    frames.push_back({lines.place(), *count});
    skip_frame(lines, frames.back(), frames.size() - 1);
  }
  if (frames.empty()) lines.fail("the file is empty; give an XYZ file with at least one particle");
  const std::int64_t total = std::ssize(frames);
  if (wanted >= total || wanted < -total) {
    throw SettingError("particles.frame",
                       fmt::format("{} has no frame {}; give one from 0 to {}, or -1 for the last",
                                   lines.origin().source, wanted, total - 1));
  }
  return frames[wanted < 0 ? total + wanted : wanted];
}

/// Splits at blanks. A value in double quotes may hold some.
void split_columns(std::string_view line, Words& values) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  values.clear();
  for (std::size_t start = 0; start < line.size();) {
    std::size_t end = line[start] == '"' ? line.find('"', start + 1) : std::string_view::npos;
    if (end != std::string_view::npos) {
      values.push_back(line.substr(start + 1, end - start - 1));
      ++end;
    } else {
      for (end = start; end < line.size() && !is_blank(line[end]);) ++end;
      values.push_back(line.substr(start, end - start));
    }
    for (start = end; start < line.size() && is_blank(line[start]);) ++start;
  }
}

/// Adds the particles of one frame, line by line.
class ParticleReader {
 public:
  ParticleReader(const LineReader& lines, std::optional<XyzColumns> declared, StartFrame& frame)
      : lines_(lines), is_extended_(declared.has_value()), columns_(declared), frame_(frame) {}

  void add(std::string_view line) {
    split_columns(line, values_);
    if (!columns_) columns_ = plain_columns();
    check_column_count(line);
    const std::size_t x = columns_->position;
    frame_.positions.push_back({number(x, "x"), number(x + 1, "y"), number(x + 2, "z")});
    const int species = species_index(columns_->species ? values_[*columns_->species] : "");
    frame_.species_of.push_back(species);
    if (columns_->charge) frame_.charges.push_back(number(*columns_->charge, "charge"));
    if (columns_->radius) {
      const double radius = number(*columns_->radius, "radius");
      frame_.radii.push_back(radius);
      frame_.species[species].include_radius(radius);
    }
  }

 private:
  /// From the first line: `species x y z`, or coordinates alone.
  [[nodiscard]] XyzColumns plain_columns() const {
    if (values_.size() == 3 && parse_real(values_[0])) return {3, 0, std::nullopt, std::nullopt};
    return {4, 1, 0, std::nullopt};
  }

  void check_column_count(std::string_view line) const {
    const bool may_have_more = !is_extended_ && columns_->species;
    if (values_.size() == columns_->count || (may_have_more && values_.size() > columns_->count))
      return;
    std::string expected =
        columns_->species ? "a species, x, y and z" : "x, y and z as on the first line";
    if (is_extended_)
      expected = fmt::format("the {} values that Properties declares", columns_->count);
    lines_.fail(fmt::format("found {}; give {}, separated by blanks", in_quotes(line), expected));
  }

  [[nodiscard]] double number(std::size_t column, std::string_view name) const {
    if (const auto value = parse_real(values_[column])) return *value;
    fail_at(lines_.origin(), name,
            fmt::format("found {} in column {}; give a finite number, with a decimal point",
                        in_quotes(values_[column]), column + 1));
  }

  int species_index(std::string_view name) {
    if (const auto known = indices_.find(name); known != indices_.end()) return known->second;
    const auto index = static_cast<int>(frame_.species.size());
    frame_.species.push_back({std::string(name), lines_.origin(), std::nullopt});
    indices_.emplace(name, index);
    return index;
  }

  const LineReader& lines_;
  bool is_extended_;
  std::optional<XyzColumns> columns_;
  StartFrame& frame_;
  Words values_;
  std::map<std::string, int, std::less<>> indices_;
};

}  // namespace

StartFrame read_xyz(std::istream& stream, const std::string& source, std::int64_t frame) {
  LineReader lines(stream, source);
  const FrameStart start = find_frame(lines, frame);
  lines.return_to(start.after_count);
  if (start.count == 0) lines.fail("this frame has no particles; give one that has");

  const std::string_view comment_line = lines.next().value_or("");
  const XyzComment comment = parse_xyz_comment(comment_line, lines.origin());
  StartFrame result;
  result.box_origin = lines.origin();
  result.lattice = comment.lattice;
  result.boundaries = comment.boundaries;
  result.positions.reserve(start.count);
  result.species_of.reserve(start.count);
  ParticleReader particles(lines, comment.columns, result);
  for (std::uint64_t i = 0; i < start.count; ++i)
    particles.add(lines.next_with_text().value_or(""));
  return result;
}

}  // namespace perrin
