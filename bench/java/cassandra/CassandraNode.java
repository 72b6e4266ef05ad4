package numagc.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.cassandra.config.Config;
import org.apache.cassandra.config.DataStorageSpec.IntMebibytesBound;
import org.apache.cassandra.config.DataStorageSpec.LongMebibytesBound;
import org.apache.cassandra.config.DurationSpec.IntMillisecondsBound;
import org.apache.cassandra.config.DurationSpec.LongMillisecondsBound;
import org.apache.cassandra.config.ParameterizedClass;
import org.apache.cassandra.service.CassandraDaemon;
import org.apache.cassandra.service.StorageService;

/** A cluster of one Cassandra node in this JVM, on free ports of loopback, for data to throw away. */
final class CassandraNode {
  /** So long that a slow collector shows as latency, and not as a failed request. */
  static final int TIMEOUT_MILLIS = 600_000;

  private static final String LOOPBACK = "127.0.0.1";

  private CassandraNode() {}

  /** Returns the address for clients. The node runs until the JVM exits. */
  static InetSocketAddress start() throws IOException {
    Path folder = Files.createTempDirectory("cassandra");
    Map.of(
            "cassandra.storagedir", folder.toString(),
            "cassandra.triggers_dir", folder.toString(),
            "jna.tmpdir", folder.toString(),
            "cassandra-foreground", "true",
            "chronicle.analytics.disable", "true",
            // There are no peers to wait for, and no restart to save the system's tables for.
            "cassandra.skip_wait_for_gossip_to_settle", "0",
            "cassandra.ring_delay_ms", "0",
            "cassandra.unsafesystem", "true",
            "cassandra.test.flush_local_schema_changes", "false")
        .forEach(System::setProperty);
    // By default, start-up spends over a second on measuring the size of a row.
    System.setProperty("cassandra.memtable_row_overhead_computation_step", "1000");
    System.setProperty("cassandra.disable_tcactive_openssl", "true");

    Config config = config();
    Config.setOverrideLoadConfig(() -> config);
    CassandraDaemon daemon = new CassandraDaemon(true);
    daemon.activate();
    StorageService.instance.removeShutdownHook();
    return new InetSocketAddress(LOOPBACK, config.native_transport_port);
  }

  private static Config config() throws IOException {
    Config config = new Config();
    InetAddress loopback = InetAddress.getByName(LOOPBACK);
    try (ServerSocket peers = new ServerSocket(0, 1, loopback);
        ServerSocket clients = new ServerSocket(0, 1, loopback)) {
      config.storage_port = peers.getLocalPort();
      config.native_transport_port = clients.getLocalPort();
    }
    config.listen_address = LOOPBACK;
    config.rpc_address = LOOPBACK;
    config.seed_provider =
        new ParameterizedClass(
            "org.apache.cassandra.locator.SimpleSeedProvider",
            Map.of("seeds", LOOPBACK + ":" + config.storage_port));
    config.crypto_provider =
        new ParameterizedClass("org.apache.cassandra.security.JREProvider", Map.of());
    config.partitioner = "org.apache.cassandra.dht.Murmur3Partitioner";
    config.endpoint_snitch = "SimpleSnitch";
    config.num_tokens = 1;
    config.commitlog_sync = Config.CommitLogSync.periodic;
    config.commitlog_sync_period = new IntMillisecondsBound(10_000);
    config.read_request_timeout = new LongMillisecondsBound(TIMEOUT_MILLIS);
    config.write_request_timeout = new LongMillisecondsBound(TIMEOUT_MILLIS);
    config.range_request_timeout = new LongMillisecondsBound(TIMEOUT_MILLIS);
    config.request_timeout = new LongMillisecondsBound(TIMEOUT_MILLIS);
    config.native_transport_timeout = new LongMillisecondsBound(TIMEOUT_MILLIS);
    // The defaults are shares of the heap, so a larger heap would have less work to do.
    config.memtable_heap_space = new IntMebibytesBound(24);
    config.memtable_offheap_space = new IntMebibytesBound(24);
    config.key_cache_size = new LongMebibytesBound(8);
    return config;
  }
}
