package rowstamp.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** What the engine's catalogue says of one function. */
final class Entry implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int FIELDS = 10;
  private static Map<String, Entry> all;

  final String name;
  final boolean isGenerator;
  final boolean needsPlacement;
  final boolean drawsFromStore;
  final boolean spellsIds;
  final String[] parameters;

  /** The JSON of the result's type when literals are left out. */
  final String usualType;

  // For DESCRIBE FUNCTION, which executors have no use for.
  final transient String usage;
  final transient String arguments;
  final transient String examples;

  private Entry(String[] fields) {
    name = fields[0];
    isGenerator = Boolean.parseBoolean(fields[1]);
    needsPlacement = Boolean.parseBoolean(fields[2]);
    parameters = fields[3].split(" ");
    usualType = fields[4];
    usage = fields[5];
    arguments = fields[6];
    examples = fields[7];
    drawsFromStore = Boolean.parseBoolean(fields[8]);
    spellsIds = Boolean.parseBoolean(fields[9]);
  }

  /** By name. */
  static synchronized Map<String, Entry> all() {
    if (all == null) {
      String[] fields = Library.ask("catalogue");
      all = new LinkedHashMap<>();
      for (int at = 0; at < fields.length; at += FIELDS) {
        all.put(fields[at], new Entry(Arrays.copyOfRange(fields, at, at + FIELDS)));
      }
    }
    return all;
  }
}
