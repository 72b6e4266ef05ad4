package org.apache.cassandra.security;

/**
 * Comes before Cassandra's class of this name on the class path. That one installs a security
 * manager, which JDK 24 and later refuse. It only confines user-defined functions, and the workload
 * has none.
 */
public final class ThreadAwareSecurityManager {
  private ThreadAwareSecurityManager() {}

  public static void install() {}

  public static boolean isSecuredThread() {
    return false;
  }
}
