// Where HotSpot keeps what MMTk needs to size and scan an object without calling back.

#ifndef SHARE_GC_MMTK_MMTKOBJECTLAYOUT_HPP
#define SHARE_GC_MMTK_MMTKOBJECTLAYOUT_HPP

// Tells MMTk, once the well-known classes are loaded or an archive has given their offsets.
void mmtk_describe_objects();

#endif  // SHARE_GC_MMTK_MMTKOBJECTLAYOUT_HPP
