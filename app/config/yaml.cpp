#include "app/config/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>

#include "app/config/words.hpp"

namespace perrin {
namespace {

using Kind = Node::Kind;

/// Appended to the text. yaml-cpp lets a quote run to the end of the input, and a string that has
/// swallowed this comment gives that away.
constexpr std::string_view kEndComment = "# the end of the text that Perrin was given";

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

Origin line_of(const Origin& start, std::size_t lines_before) {
  return {start.source, start.line == 0 ? 0 : start.line + lines_before};
}

/// Line ends become \n, and the no-break spaces of text copied from a web page become spaces.
std::string with_plain_blanks(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    if (pair == kNoBreakSpace) {
      result += ' ';
      ++i;
    } else if (pair != "\r\n") {
      result += text[i] == '\r' ? '\n' : text[i];
    }
  }
  return result;
}

/// The same lines without what editors add and yaml-cpp trips on. Indenting with tabs alone has one
/// meaning, so it is accepted; beside spaces, it would depend on the editor's tab width.
std::string tidied(std::string_view raw, const Origin& start) {
  if (raw.starts_with(kByteOrderMark)) raw.remove_prefix(kByteOrderMark.size());
  const std::string text = with_plain_blanks(raw);
  const Words lines = split(text, '\n');
  std::string result;
  char indented_with = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view content = trimmed(lines[i]);
    if (std::ranges::any_of(content, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
      fail_at(line_of(start, i), "", "this is not plain text; save the file as UTF-8");
    }
    if (!content.empty() && !content.starts_with('#')) {
      for (const char blank : lines[i].substr(0, lines[i].find_first_not_of(" \t"))) {
        if (indented_with != 0 && blank != indented_with) {
          fail_at(line_of(start, i), "",
                  "tabs and spaces are both used to indent; use only spaces");
        }
        indented_with = blank;
        result += blank == '\t' ? "  " : " ";
      }
    }
    result.append(content).append("\n");
  }
  return result.append(kEndComment).append("\n");
}

std::size_t own_bytes(const Node& node) {
  return sizeof(Node) + node.name.size() + node.text.size() + node.origin.source.size();
}

/// Builds the tree from the parser's events, so that limits apply before memory is spent.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, Origin start) : text_(text), start_(std::move(start)) {}

  Node take_root() {
    root_.origin = {start_.source, 0};
    return std::move(root_);
  }

  [[nodiscard]] Origin origin_of(const YAML::Mark& mark) const {
    return line_of(start_, std::max(mark.line, 0));
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp starts another document at whatever does not fit the first; at a comma, for ever.
    if (documents_++ > 0 && !text_at(mark).starts_with("---")) {
      fail_at(origin_of(mark), "",
              "this does not continue what is before it; indent all top-level keys alike, and "
              "remove any stray comma or bracket");
    }
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string_view written = text_at(mark);
    const bool spelt_out =
        written.starts_with('~') || equal_ignoring_case(written.substr(0, 4), "null");
    finish(make_node(spelt_out ? Kind::kNull : Kind::kBlank, mark, "?"), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = make_node(Kind::kScalar, mark, tag);
    if (value.find(kEndComment) != std::string::npos) {
      fail_at(node.origin, open_key(), "a quote is opened here and never closed; close it");
    }
    node.text = value;
    finish(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Origin origin = origin_of(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      fail_at(origin, open_key(), "this alias is inside the value that it names; remove it");
    }
    charge_copy(found->second, open_.size(), origin);
    Node copy = found->second;
    copy.origin = origin;
    finish(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(make_node(Kind::kList, mark, tag), anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(make_node(Kind::kMap, mark, tag), anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  /// A list or map whose end has not been reached.
  struct Collection {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Node> key;                   ///< waiting for its value
    std::map<std::string, std::size_t> lines;  ///< of the keys so far
    std::vector<Node> merged;                  ///< the maps after `<<`
  };

  [[nodiscard]] std::string_view text_at(const YAML::Mark& mark) const {
    return text_.substr(std::min<std::size_t>(mark.pos, text_.size()));
  }

  /// The dotted key whose value is being read.
  [[nodiscard]] std::string open_key() const {
    std::string key;
    for (const Collection& collection : open_) {
      if (collection.key) key += (key.empty() ? "" : ".") + collection.key->text;
    }
    return key;
  }

  Node make_node(Kind kind, const YAML::Mark& mark, const std::string& tag) {
    Node node;
    node.kind = kind;
    node.origin = origin_of(mark);
    const Words standard = {"str", "int", "float", "bool", "seq", "map", "merge"};
    const auto is_tag = [&](std::string_view name) {
      return tag == std::string("tag:yaml.org,2002:").append(name);
    };
    if (tag != "?" && tag != "!" && std::ranges::none_of(standard, is_tag)) {
      fail_at(node.origin, open_key(),
              fmt::format("the tag {} has no meaning here; write a plain value", in_quotes(tag)));
    }
    charge_copy(node, open_.size(), node.origin);
    return node;
  }

  void charge_copy(const Node& node, std::size_t depth, const Origin& origin) {
    if (depth > kDeepestNesting) {
      fail_at(origin, "",
              fmt::format("nested more than {} levels deep; check the brackets", kDeepestNesting));
    }
    tree_bytes_ += own_bytes(node);
    if (tree_bytes_ > kLargestTreeBytes) {
      fail_at(
          origin, "",
          fmt::format("the configuration expands to more than {} MiB; use fewer aliases or values",
                      kLargestTreeBytes >> 20));
    }
    for (const Node& child : node.children) charge_copy(child, depth + 1, origin);
  }

  void open(Node node, YAML::anchor_t anchor) {
    open_.emplace_back();
    open_.back().node = std::move(node);
    open_.back().anchor = anchor;
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    // A map's own keys win over merged ones, and an earlier merged map wins over a later one.
    for (Node& map : done.merged) {
      for (Node& entry : map.children) {
        if (done.lines.emplace(entry.name, entry.origin.line).second)
          done.node.children.push_back(std::move(entry));
      }
    }
    finish(std::move(done.node), done.anchor);
  }

  void finish(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge_copy(node, open_.size(), node.origin);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      set_root(std::move(node));
    } else if (open_.back().node.kind == Kind::kList) {
      open_.back().node.children.push_back(std::move(node));
    } else if (open_.back().key) {
      add_value(std::move(node));
    } else {
      add_key(std::move(node));
    }
  }

  void set_root(Node node) {
    if (node.kind == Kind::kBlank) return;
    if (root_.kind != Kind::kBlank) {
      fail_at(node.origin, "",
              "a second document starts here; remove the '---' above, or split the file");
    }
    root_ = std::move(node);
  }

  void add_key(Node key) {
    if (key.kind != Kind::kScalar) {
      fail_at(key.origin, open_key(),
              "a key must be a name; remove any stray comma, colon or bracket, and put the name "
              "null in quotes");
    }
    Collection& map = open_.back();
    const auto [first, is_new] = map.lines.emplace(key.text, key.origin.line);
    map.key = std::move(key);
    if (!is_new) {
      const std::string also =
          first->second > 0 ? fmt::format(", first on line {}", first->second) : "";
      fail_at(map.key->origin, open_key(),
              fmt::format("duplicate key{}; keep one of the two", also));
    }
  }

  void add_value(Node value) {
    Collection& map = open_.back();
    value.name = map.key->text;
    value.origin = map.key->origin;
    if (value.name != "<<") {
      map.node.children.push_back(std::move(value));
    } else if (value.kind == Kind::kMap) {
      map.merged.push_back(std::move(value));
    } else if (value.kind == Kind::kList && std::ranges::all_of(value.children, [](const Node& n) {
                 return n.kind == Kind::kMap;
               })) {
      map.merged = std::move(value.children);
    } else {
      fail_at(value.origin, open_key(), "only maps can be merged; write <<: *name or <<: [*a, *b]");
    }
    map.key.reset();
  }

  std::string_view text_;
  Origin start_;
  Node root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t tree_bytes_ = 0;
  int documents_ = 0;
};

std::string_view syntax_remedy(const std::string& problem) {
  if (problem == YAML::ErrorMsg::END_OF_SEQ_FLOW) return "close the [ that is open here or above";
  if (problem == YAML::ErrorMsg::END_OF_MAP_FLOW)
    return "close the { that is open here or above, and put a comma between its keys";
  if (problem.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR))
    return "define it with &name before using *name";
  return "on this line and the one above, check the indentation, the quotes, and that a space "
         "follows each colon";
}

}  // namespace

Node parse_yaml(std::string_view text, const Origin& start) {
  if (text.size() > kLargestYamlBytes) {
    fail_at({start.source, 0}, "",
            fmt::format("larger than the {} KiB that a configuration may be; positions belong in a "
                        "start file, named by particles.file",
                        kLargestYamlBytes >> 10));
  }
  const std::string tidy = tidied(text, start);
  std::istringstream stream(tidy);
  TreeBuilder builder(tidy, start);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    // What is found missing at the end belongs to the last line that the user wrote.
    const std::string_view written = std::string_view(tidy).substr(
        0, tidy.find_last_not_of('\n', tidy.rfind(kEndComment) - 1) + 1);
    YAML::Mark mark = error.mark;
    mark.line = std::min(mark.line, static_cast<int>(std::ranges::count(written, '\n')));
    fail_at(builder.origin_of(mark), "",
            fmt::format("not valid YAML ({}); {}", error.msg, syntax_remedy(error.msg)));
  }
  return builder.take_root();
}

Node read_yaml_file(const std::filesystem::path& file) {
  std::string text(kLargestYamlBytes + 1, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    const std::string reason = std::generic_category().message(errno);
    fail_at({file.string(), 0}, "",
            fmt::format("cannot read the configuration ({}); check the path", reason));
  }
  text.resize(stream.gcount());
  return parse_yaml(text, {file.string(), 1});
}

std::string yaml_string(const std::string& text) {
  YAML::Emitter emitter;
  if (text.find(kNoBreakSpace) != std::string::npos) emitter.SetOutputCharset(YAML::EscapeNonAscii);
  // Within brackets the emitter quotes the most.
  emitter << YAML::Flow << YAML::BeginSeq << text << YAML::EndSeq;
  return {emitter.c_str() + 1, emitter.size() - 2};
}

}  // namespace perrin
