#include "app/io/json.hpp"

#include <algorithm>
#include <vector>

namespace perrin {
namespace {

/// A name that is not UTF-8 must not cost a finished run its results.
std::string on_one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void append(std::string& text, const Json& json, const std::string& indent) {
  const bool is_row =
      json.is_array() &&
      std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_primitive(); });
  if (json.is_primitive() || json.empty() || is_row) {
    text += on_one_line(json);
    return;
  }
  const std::string inner = indent + "  ";
  const char* separator = json.is_object() ? "{\n" : "[\n";
  for (const auto& [key, value] : json.items()) {
    text += separator + inner;
    if (json.is_object()) text += on_one_line(key) + ": ";
    append(text, value, inner);
    separator = ",\n";
  }
  text += '\n' + indent + (json.is_object() ? '}' : ']');
}

}  // namespace

Json as_columns(std::span<const Estimate> estimates) {
  Json json{{"value", Json::array()}, {"error", Json::array()}};
  for (const Estimate& estimate : estimates) {
    json["value"].push_back(estimate.value);
    json["error"].push_back(or_null(estimate.error));
  }
  return json;
}

Json as_columns(std::span<const MsdPoint> curve) {
  Json json{{"time", Json::array()}};
  for (const MsdPoint& point : curve) json["time"].push_back(point.time);
  json.update(as_columns(std::vector<Estimate>(curve.begin(), curve.end())));
  return json;
}

std::string as_text(const Json& json) {
  std::string text;
  append(text, json, "");
  return text + '\n';
}

}  // namespace perrin
