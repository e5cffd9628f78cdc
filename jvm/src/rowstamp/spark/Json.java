package rowstamp.spark;

import java.util.List;
import java.util.StringJoiner;

/** Writes the JSON of request.rs. Spark's own Jackson is not part of its API. */
final class Json {
  private Json() {}

  static String text(String text) {
    if (text == null) {
      return "null";
    }
    StringBuilder json = new StringBuilder("\"");
    for (char letter : text.toCharArray()) {
      if (letter < ' ' || letter == '"' || letter == '\\') {
        json.append(String.format("\\u%04x", (int) letter));
      } else {
        json.append(letter);
      }
    }
    return json.append('"').toString();
  }

  static String array(List<String> values) {
    return "[" + String.join(",", values) + "]";
  }

  /** From names and JSON values in turn. */
  static String object(String... fields) {
    StringJoiner json = new StringJoiner(",", "{", "}");
    for (int at = 0; at < fields.length; at += 2) {
      json.add(text(fields[at]) + ":" + fields[at + 1]);
    }
    return json.toString();
  }
}
