package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/**
 * A part of the store, which one thread uses. Every record takes about the same room, but as the
 * run goes on, new ones have more and shorter fields, so the sizes of the objects drift.
 */
final class Shard {
  static final int RECORDS = 128;
  static final int WRITES_PER_REQUEST = 2;
  static final int BYTES = RECORDS * 2_130;
  static final int BYTES_WITH_WIDE_POINTERS = RECORDS * 2_200;

  private static final int READS_PER_REQUEST = 8;
  private static final int FIRST_FIELDS = 6;
  private static final int LAST_FIELDS = 18;
  /** The room for a record's fields, and what each takes besides its contents. */
  private static final int RECORD_BYTES = 2_000;
  private static final int FIELD_OVERHEAD_BYTES = 24;

  final int index;
  private final SplittableRandom random;
  private final Map<Long, byte[][]> records = new HashMap<>();
  /** The CRC of what was last written to each record. It holds no references, so none can go stale. */
  private final int[] written = new int[RECORDS];
  private long hash;

  Shard(int index) {
    this.index = index;
    random = new SplittableRandom(index);
    for (int slot = 0; slot < RECORDS; slot++) {
      write(slot, 0);
    }
  }

  /** Copies some records into a reply, and replaces a few. Progress goes from 0 to 1 over the run. */
  void answer(double progress) {
    ByteBuffer reply = ByteBuffer.allocate(READS_PER_REQUEST * RECORD_BYTES);
    for (int i = 0; i < READS_PER_REQUEST; i++) {
      for (byte[] field : read(random.nextInt(RECORDS))) {
        reply.put(field);
      }
    }
    CRC32C crc = new CRC32C();
    crc.update(reply.flip());
    hash = mix(hash, crc.getValue());
    for (int i = 0; i < WRITES_PER_REQUEST; i++) {
      write(random.nextInt(RECORDS), progress);
    }
  }

  /** Checks every record, and returns the hash of all the replies. */
  long verify() {
    for (int slot = 0; slot < RECORDS; slot++) {
      read(slot);
    }
    return hash;
  }

  private byte[][] read(int slot) {
    byte[][] fields = records.get(key(slot));
    check(fields != null && crcOf(fields) == written[slot], "a record is lost, stale or damaged");
    return fields;
  }

  private void write(int slot, double progress) {
    byte[][] fields = new byte[FIRST_FIELDS + (int) ((LAST_FIELDS - FIRST_FIELDS + 1) * progress)][];
    int length = RECORD_BYTES / fields.length - FIELD_OVERHEAD_BYTES;
    for (int i = 0; i < fields.length; i++) {
      fields[i] = new byte[length + random.nextInt(-FIELD_OVERHEAD_BYTES, FIELD_OVERHEAD_BYTES)];
      Arrays.fill(fields[i], (byte) random.nextInt());
    }
    records.put(key(slot), fields);
    written[slot] = crcOf(fields);
  }

  private Long key(int slot) {
    return (long) index * RECORDS + slot;
  }

  private static int crcOf(byte[][] fields) {
    CRC32C crc = new CRC32C();
    for (byte[] field : fields) {
      crc.update(field);
    }
    return (int) crc.getValue();
  }
}
