package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/**
 * Plans journeys on a road map with Dijkstra's algorithm, between updates of the traffic. The map
 * is one cyclic graph that all threads share, and the updates scatter young objects all over it.
 * Each search checks that no road would shorten its routes.
 */
public final class Routes {
  private static final int JOURNEYS = 64;

  static final class Junction {
    final long id;
    Road roads;

    Junction(long id) {
      this.id = id;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(id);
    }

    @Override
    public boolean equals(Object other) {
      return this == other;
    }
  }

  /** One in the list of roads that leave a junction. */
  static final class Road {
    final Junction to;
    final int seconds;
    final Road next;

    Road(Junction to, SplittableRandom traffic, Road next) {
      this.to = to;
      seconds = traffic.nextInt(10, 200);
      this.next = next;
    }
  }

  private static final class Arrival implements Comparable<Arrival> {
    final Junction at;
    final int seconds;
    final Arrival previous;

    Arrival(Junction at, int seconds, Arrival previous) {
      this.at = at;
      this.seconds = seconds;
      this.previous = previous;
    }

    @Override
    public int compareTo(Arrival other) {
      return seconds != other.seconds ? seconds - other.seconds : Long.compare(at.id, other.at.id);
    }
  }

  private final Junction[] junctions;
  private final SplittableRandom traffic = new SplittableRandom(1);

  /** A square grid of streets, with a motorway to anywhere at one junction in 64. */
  private Routes(int side) {
    junctions = new Junction[side * side];
    for (int id = 0; id < junctions.length; id++) {
      junctions[id] = new Junction(id);
    }
    for (Junction junction : junctions) {
      connect(junction, junctions[(int) (junction.id + 1) % junctions.length]);
      connect(junction, junctions[(int) (junction.id + side) % junctions.length]);
      if (traffic.nextInt(64) == 0) {
        connect(junction, anyJunction(traffic));
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Harness.run(
        args,
        size ->
            Harness.pinned(
                new Routes(size.pick(250, 800)).run(size.pick(4, 12), size.pick(2_000, 8_000)),
                size.pick(0x1693adb6edaa363bL, 0xd66b2906774ba250L)),
        Country::run);
  }

  private long run(int hours, int reach) throws Exception {
    long checksum = 0;
    try (Team team = new Team()) {
      for (int hour = 0; hour < hours; hour++) {
        for (int update = 0; update < junctions.length / 10; update++) {
          Junction junction = anyJunction(traffic);
          junction.roads = withNewTraffic(junction.roads, traffic);
        }
        long seed = (long) hour * JOURNEYS;
        Team.Task journey = i -> search(anyJunction(new SplittableRandom(seed + i)), reach);
        checksum = mix(checksum, team.run(JOURNEYS, journey));
      }
    }
    return checksum;
  }

  private Junction anyJunction(SplittableRandom random) {
    return junctions[random.nextInt(junctions.length)];
  }

  private void connect(Junction first, Junction second) {
    first.roads = new Road(second, traffic, first.roads);
    second.roads = new Road(first, traffic, second.roads);
  }

  static Road withNewTraffic(Road road, SplittableRandom traffic) {
    return road == null ? null : new Road(road.to, traffic, withNewTraffic(road.next, traffic));
  }

  /** Finds the {@code reach} junctions nearest to {@code start}, and hashes the times to them. */
  static long search(Junction start, int reach) {
    Map<Junction, Arrival> reached = new HashMap<>();
    PriorityQueue<Arrival> frontier = new PriorityQueue<>();
    frontier.add(new Arrival(start, 0, null));
    long hash = 0;
    while (reached.size() < reach) {
      Arrival arrival = frontier.remove();
      if (reached.putIfAbsent(arrival.at, arrival) != null) {
        continue;
      }
      hash = mix(mix(hash, arrival.at.id), arrival.seconds);
      for (Road road = arrival.at.roads; road != null; road = road.next) {
        if (!reached.containsKey(road.to)) {
          frontier.add(new Arrival(road.to, arrival.seconds + road.seconds, arrival));
        }
      }
    }
    verify(reached);
    return hash;
  }

  private static void verify(Map<Junction, Arrival> reached) {
    for (Arrival arrival : reached.values()) {
      Arrival previous = arrival.previous;
      check(previous == null || reached.get(previous.at) == previous, "a route is broken");
      for (Road road = arrival.at.roads; road != null; road = road.next) {
        Arrival next = reached.get(road.to);
        check(next == null || next.seconds <= arrival.seconds + road.seconds, "a route is slow");
      }
    }
  }
}
