// Every source file includes this first. The build of JDK 25 adds its precompiled header by itself.
