#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "app/config/choices.hpp"
#include "app/config/tree.hpp"
#include "app/config/units.hpp"
#include "app/config/words.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

/// One key of a tree, given or not, read as a checked value. Reading one that is missing or wrong
/// throws an InputError that names its file, line and key. The tree must outlive it.
class Field {
 public:
  explicit Field(const Node& root) : node_(&root), origin_(&root.origin) {}

  /// The same, in a run with physical units if `kT` is given. All below it follow.
  [[nodiscard]] Field with_kT(std::optional<double> kT) const;
  [[nodiscard]] bool is_physical() const { return kT_.has_value(); }

  [[nodiscard]] bool given() const { return node_ != nullptr && node_->kind != Node::Kind::kNull; }
  /// Given, or given as null.
  [[nodiscard]] bool written() const { return node_ != nullptr; }
  [[nodiscard]] bool is_list() const { return given() && node_->kind == Node::Kind::kList; }
  [[nodiscard]] bool is_word(std::string_view word) const;
  /// Given, and not as `auto`.
  [[nodiscard]] bool pinned() const { return given() && !is_word("auto"); }

  [[nodiscard]] Field operator[](std::string_view name) const;
  /// Refuses every other key of this map.
  void allow_keys(const Words& known) const;
  /// The given entries of a map whose keys the user chooses.
  [[nodiscard]] std::vector<Field> entries() const;
  /// The key of one of those.
  [[nodiscard]] const std::string& name() const { return node_->name; }
  /// The items of a list. Any other value is a list of one.
  [[nodiscard]] std::vector<Field> items() const;
  /// The items of a list of three.
  [[nodiscard]] std::array<Field, 3> triple(std::string_view expected) const;
  /// One value for all three axes, or a list of one for each.
  [[nodiscard]] std::array<Field, 3> per_axis() const;

  // `expected` completes "give ...".
  [[nodiscard]] const std::string& text(std::string_view expected) const;
  [[nodiscard]] double real(std::string_view expected) const;
  // With physical units these need one, but for 0, and give the run's. Otherwise they refuse one.
  [[nodiscard]] double quantity(const Dimension& dimension,
                                std::string_view expected = "a number") const;
  [[nodiscard]] double positive(const Dimension& dimension) const;
  [[nodiscard]] double non_negative(const Dimension& dimension) const;
  [[nodiscard]] Vec3d vector(const Dimension& dimension) const;
  /// The size of a unit that stands alone, or with a factor.
  [[nodiscard]] double unit(const Dimension& dimension) const;

  [[nodiscard]] double positive() const;
  [[nodiscard]] std::uint64_t whole(std::uint64_t least, std::uint64_t most) const;
  [[nodiscard]] Vec3d direction() const;
  /// A time on the clock, in seconds. It has a unit in any run.
  [[nodiscard]] double duration() const { return with_kT(0).positive(kDuration); }
  /// The absolute path of a file that exists. A relative one is taken from `directory`.
  [[nodiscard]] std::filesystem::path file(const std::filesystem::path& directory,
                                           std::string_view expected) const;

  /// The index of this word, in any letter case.
  [[nodiscard]] std::size_t one_of(const Words& words) const;

  template <class T, std::size_t N>
  [[nodiscard]] T choice(const std::array<Choice<T>, N>& choices) const {
    return choices.at(one_of(names_of(choices))).value;
  }

  /// Empty for `auto`, and if it is not given.
  template <class T, std::size_t N>
  [[nodiscard]] std::optional<T> choice_or_auto(const std::array<Choice<T>, N>& choices) const {
    if (!pinned()) return std::nullopt;
    Words words = names_of(choices);
    words.emplace_back("auto");
    return choices.at(one_of(words)).value;
  }

  [[noreturn]] void fail(std::string_view problem) const;
  /// Says what was found instead.
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  Field(const Node* node, const Origin& origin, std::string key, std::optional<double> kT)
      : node_(node), origin_(&origin), key_(std::move(key)), kT_(kT) {}

  [[nodiscard]] double converted(double value, std::string_view unit,
                                 const Dimension& dimension) const;

  [[nodiscard]] Field child(const Node* node, std::string_view name) const;
  /// Of a map, nulls included; none if it is blank or not given.
  [[nodiscard]] const std::vector<Node>& map_children(std::string_view expected) const;

  template <class T, std::size_t N>
  static Words names_of(const std::array<Choice<T>, N>& choices) {
    Words names;
    for (const Choice<T>& choice : choices) names.push_back(choice.name);
    return names;
  }

  const Node* node_;
  const Origin* origin_;  ///< if the key is absent, that of the map that lacks it
  std::string key_;
  std::optional<double> kT_;
};

}  // namespace perrin
