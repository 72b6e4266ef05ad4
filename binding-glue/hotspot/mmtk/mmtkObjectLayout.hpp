// Where HotSpot keeps what MMTk needs to size and scan an object without calling back.

#ifndef SHARE_GC_MMTK_MMTKOBJECTLAYOUT_HPP
#define SHARE_GC_MMTK_MMTKOBJECTLAYOUT_HPP

#include "gc/mmtk/mmtkLibrary.hpp"

// Valid once the well-known classes are loaded.
MMTkObjectLayout mmtk_object_layout();

#endif  // SHARE_GC_MMTK_MMTKOBJECTLAYOUT_HPP
