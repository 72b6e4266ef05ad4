// Every source file includes this first, as JDK 17 asks of those that use its precompiled header.

#include "precompiled.hpp"
