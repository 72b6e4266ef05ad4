package org.dacapo.harness;

import java.util.HashMap;
import java.util.Map;

/** Options with their values, and then the benchmark. */
public final class CommandLineArgs {
  final Map<String, String> options = new HashMap<>();
  final String benchmark;

  CommandLineArgs(String[] words) {
    for (int i = 0; i + 1 < words.length; i += 2) {
      options.put(words[i], words[i + 1]);
    }
    benchmark = words[words.length - 1];
  }
}
