package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.Arrays;
import java.util.SplittableRandom;
import numagc.bench.Routes.Junction;
import numagc.bench.Routes.Road;

/**
 * The map of {@link Routes} for a live size. It is a ring of square districts, whose streets run on
 * into the next, with one-way motorways to anywhere. A task writes only to its own district, so all
 * threads build, update and check the map, and it may have more junctions than an array holds.
 */
final class Country {
  private static final int SIDE = 128;
  private static final int JUNCTIONS_PER_DISTRICT = SIDE * SIDE;
  private static final int JUNCTIONS_PER_MOTORWAY = 32;
  /** Each renews the roads of a third of the junctions, which are a quarter of the live data. */
  private static final int HOURS = 6;
  private static final int REACH = 1_000;

  private final class District {
    final Junction[] junctions = new Junction[JUNCTIONS_PER_DISTRICT];
    final SplittableRandom random;
    /** A hash of where its roads lead, which never changes. */
    long layout;
    /** The time to drive all its roads. */
    long seconds;

    District(int index) {
      random = new SplittableRandom(index);
      Arrays.setAll(junctions, i -> new Junction((long) index * JUNCTIONS_PER_DISTRICT + i));
    }

    long buildRoads() {
      for (Junction from : junctions) {
        connect(from, from.id - 1);
        connect(from, from.id + 1);
        connect(from, from.id - SIDE);
        connect(from, from.id + SIDE);
        if (random.nextInt(JUNCTIONS_PER_MOTORWAY) == 0) {
          connect(from, random.nextLong(size()));
        }
      }
      return layout;
    }

    private void connect(Junction from, long to) {
      long id = Math.floorMod(to, size());
      from.roads = new Road(junction(id), random, from.roads);
      layout += mix(from.id, id);
      seconds += from.roads.seconds;
    }

    long updateTraffic() {
      for (Junction junction : junctions) {
        if (random.nextInt(3) == 0) {
          seconds -= secondsOf(junction.roads);
          junction.roads = Routes.withNewTraffic(junction.roads, random);
          seconds += secondsOf(junction.roads);
        }
      }
      return seconds;
    }

    long planJourney() {
      return Routes.search(junctions[random.nextInt(junctions.length)], REACH);
    }

    long verify() {
      long foundLayout = 0;
      long foundSeconds = 0;
      for (Junction from : junctions) {
        for (Road road = from.roads; road != null; road = road.next) {
          foundLayout += mix(from.id, road.to.id);
          foundSeconds += road.seconds;
        }
      }
      check(foundLayout == layout, "a road is lost or leads elsewhere");
      check(foundSeconds == seconds, "a road's time is stale or damaged");
      return seconds;
    }
  }

  private final District[] districts;

  private Country(LiveSize size) {
    // Each junction brings a slot of an array and just over four roads.
    districts = new District[size.count(125 * JUNCTIONS_PER_DISTRICT, 169 * JUNCTIONS_PER_DISTRICT)];
  }

  static long run(LiveSize size) throws Exception {
    try (Team team = new Team()) {
      return new Country(size).run(team);
    }
  }

  private long run(Team team) throws Exception {
    int count = districts.length;
    team.runMany(count, i -> (districts[i] = new District(i)).junctions.length);
    long hash = team.runMany(count, i -> districts[i].buildRoads());
    Harness.begin();
    for (int hour = 0; hour < HOURS; hour++) {
      hash = mix(hash, team.runMany(count, i -> districts[i].updateTraffic()));
      hash = mix(hash, team.runMany(count, i -> districts[i].planJourney()));
    }
    Harness.end();
    return mix(hash, team.runMany(count, i -> districts[i].verify()));
  }

  private long size() {
    return (long) districts.length * JUNCTIONS_PER_DISTRICT;
  }

  private Junction junction(long id) {
    District district = districts[(int) (id / JUNCTIONS_PER_DISTRICT)];
    return district.junctions[(int) (id % JUNCTIONS_PER_DISTRICT)];
  }

  private static int secondsOf(Road road) {
    return road == null ? 0 : road.seconds + secondsOf(road.next);
  }
}
