#include "app/config/yaml.hpp"

#include <random>

#include "app/config/number.hpp"
#include "tests/support/input_files.hpp"

namespace perrin {
namespace {

Node parse(const std::string& text) { return parse_yaml(text, {"a.yaml", 1}); }

std::string yaml_refusal(const std::string& text) {
  return refusal([&] { parse(text); });
}

/// The tree on one line, with each key's line after an @.
std::string outline(const Node& node) {
  if (node.kind == Node::Kind::kBlank) return "<blank>";
  if (node.kind == Node::Kind::kNull) return "<null>";
  if (node.kind == Node::Kind::kScalar) return node.text;
  std::string text;
  for (const Node& child : node.children) {
    if (!text.empty()) text += " ";
    if (node.kind == Node::Kind::kMap)
      text += child.name + "@" + std::to_string(child.origin.line) + "=";
    text += outline(child);
  }
  return node.kind == Node::Kind::kMap ? "{" + text + "}" : "[" + text + "]";
}

TEST(Yaml, KeepsOrderAndLinesAndTellsBlankFromNull) {
  EXPECT_EQ(outline(parse("z: [1, 010]\n# é\nb:\n  c:\n  d: null\n  e: 'null'\n  f: ~\n")),
            "{z@1=[1 010] b@3={c@4=<blank> d@5=<null> e@6=null f@7=<null>}}");
}

TEST(Yaml, ReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"a:\n  b: 1\n\nc: 2", "a:\r\n  b: 1\r\n\r\nc: 2\r\n", "a:\r  b: 1\r\rc: 2\r",
        "\uFEFFa:\n  b: 1\n\nc: 2\n", "a:\n\tb:\t1\n\nc: 2\n", "a:\n\u00A0 b:\u00A01\n\nc: 2\n",
        "a: \t\n  b: 1  \n\t\nc: 2\n", "a:\n  b: 1\n\t# note\nc: 2\n---\n",
        "  a:\n    b: 1\n\n  c: !!int 2\n...\n"}) {
    EXPECT_EQ(outline(parse(text)), "{a@1={b@2=1} c@4=2}") << text;
  }
}

TEST(Yaml, MergesWithOwnKeysFirstThenEarlierMaps) {
  const Node root =
      parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd: {<<: *b}");
  EXPECT_EQ(outline(*root.find("c")), "{x@3=3 y@1=1 z@2=2}");
  EXPECT_EQ(outline(*root.find("d")), "{y@2=2 z@2=2}");
}

TEST(Yaml, AnAliasIsACopy) {
  Node root = parse("a: &a {x: 1}\nb: *a\n");
  root.find("b")->find("x")->text = "2";
  EXPECT_EQ(outline(root), "{a@1={x@1=1} b@2={x@1=2}}");
}

TEST(Yaml, RefusesWhatWouldBeMisread) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a:\n  b: 1\n  b: 2\n", "a.yaml:3: a.b: duplicate key, first on line 2"},
      {"a: 1\n---\nb: 2\n", "a.yaml:3: a second document"},
      {"  a: 1\nb: 2\n", "a.yaml:2: this does not continue"},
      {",", "a.yaml:1: this does not continue"},
      {"--- ,", "a.yaml:1: this does not continue"},
      {"a: 1\nb: \"x\nc: 2\n", "a.yaml:2: b: a quote is opened here and never closed"},
      {"a: {b: 'x, c: 1}\nd: 2", "a.yaml:1: a.b: a quote is opened here and never closed"},
      {"a: &a [1, *a]\n", "a.yaml:1: a: this alias is inside"},
      {"a: *b\n", "define it with &name"},
      {"a: {<<: 3}\n", "a.<<: only maps can be merged"},
      {"a: !include b.yaml\n", "a: the tag '!include'"},
      {"[a]: 1\n", "a key must be a name"},
      {"a:\n  b: 1\n\tc: 2\n", "a.yaml:3: tabs and spaces"},
      {"a: 1\nb: [1, 2\n\n", "a.yaml:2: not valid YAML"},
      {std::string("\377\376a\0:\0", 6), "save the file as UTF-8"}};
  for (const auto& [text, expected] : cases) EXPECT_TRUE(mentions(yaml_refusal(text), {expected}));
}

TEST(Yaml, RefusesWhatIsTooLargeOrDeep) {
  EXPECT_TRUE(mentions(yaml_refusal(std::string(kLargestYamlBytes + 1, '#')), {"256 KiB"}));
  EXPECT_TRUE(mentions(yaml_refusal(std::string(10'000, '[')), {"32 levels"}));

  const auto aliases = [](int levels, int copies) {
    std::string text = "a0: &a0 [x]\n";
    for (int i = 1; i < levels; ++i) {
      text += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
      for (int k = 0; k < copies; ++k) text += "*a" + std::to_string(i - 1) + ",";
      text += "]\n";
    }
    return text;
  };
  EXPECT_TRUE(mentions(yaml_refusal(aliases(12, 9)), {"32 MiB", "aliases"}));
  EXPECT_TRUE(mentions(yaml_refusal(aliases(40, 1)), {"32 levels"}));
}

TEST(Yaml, AnyTextGivesATreeOrARefusalThatNamesTheFile) {
  const std::vector<std::string> pieces = {"a",   ": ",  ":",  "\n",  "  ", "\t", "- ", ",",   "[",
                                           "]",   "{",   "}",  "&x ", "*x", "<<", "\"", "'",   "\\",
                                           "---", "...", "? ", "|",   "#",  "!",  "%",  "\xC3"};
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    std::string text;
    for (auto n = random() % 12; n > 0; --n) text += pieces[random() % pieces.size()];
    const std::string message = yaml_refusal(text);
    ASSERT_TRUE(message == "(it was accepted)" || message.starts_with("a.yaml:")) << text;
  }
}

TEST(Yaml, StringsReadBackUnchanged) {
  for (const std::string name : {"plain", "a b", "a: b", "x,y", "[", "#1", "a #b", "null", "~", "*",
                                 "'", "\"\\", " é ", "a\u00A0b", "-", "a:", "?"}) {
    const std::string text = yaml_string(name);
    const Node root = parse(std::string(text).append(": [").append(text).append("]"));
    EXPECT_EQ(root.children.at(0).name, name);
    EXPECT_EQ(root.children.at(0).children.at(0).text, name);
  }
}

TEST(Numbers, RealsAreDecimalAndFinite) {
  for (const char* text : {"0.001", "1e-3", "+1.E-03", ".001", "1.0D-3", "+1d-3"}) {
    EXPECT_EQ(parse_real(text), 1e-3) << text;
  }
  for (const char* text :
       {"", "+", "+-1", "nan", ".nan", "inf", "1e999", "0x10", "1,5", "1d", "1e1d1", "1 2"}) {
    EXPECT_FALSE(parse_real(text)) << text;
  }
}

TEST(Numbers, WholeNumbersAreExact) {
  EXPECT_EQ(parse_whole("010"), 10U);
  EXPECT_EQ(parse_whole("1e6"), 1'000'000U);
  EXPECT_EQ(parse_whole("2000.0"), 2000U);
  EXPECT_EQ(parse_whole("18446744073709551615"), UINT64_MAX);
  for (const char* text : {"18446744073709551616", "9007199254740993.0", "-1", "1.5", "1e-3"}) {
    EXPECT_FALSE(parse_whole(text)) << text;
  }
}

}  // namespace
}  // namespace perrin
