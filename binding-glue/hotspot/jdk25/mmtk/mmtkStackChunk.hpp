// Scans the frames of a virtual thread that is not running, which lie in objects called chunks.
//
// The first scan of a chunk *transforms* it: derived pointers become offsets, and a bitmap of its
// slots is made. From then on it can be moved, and no frame is added to it.
//
// Under some plans two workers scan one object at once. One of them claims the transformation, with
// a flag that HotSpot does not use. The other reports nothing, since the first will report all.

#ifndef SHARE_GC_MMTK_MMTKSTACKCHUNK_HPP
#define SHARE_GC_MMTK_MMTKSTACKCHUNK_HPP

#include "memory/iterator.hpp"

// With `code`, also marks the methods of interpreted frames, and passes it those of compiled ones.
void mmtk_scan_stack_chunk(oopDesc* chunk, OopClosure* slots, NMethodClosure* code);

#endif  // SHARE_GC_MMTK_MMTKSTACKCHUNK_HPP
