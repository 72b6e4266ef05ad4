// A benchmark that sets a collector's flag must not believe that it took effect when it did not.

#ifndef SHARE_GC_MMTK_MMTKIGNOREDFLAGS_HPP
#define SHARE_GC_MMTK_MMTKIGNOREDFLAGS_HPP

#include "gc/mmtk/mmtkLibrary.hpp"

// Prints one warning that names them all, if there are any.
void mmtk_warn_of_ignored_flags(const MMTkSettings& settings);

#endif  // SHARE_GC_MMTK_MMTKIGNOREDFLAGS_HPP
