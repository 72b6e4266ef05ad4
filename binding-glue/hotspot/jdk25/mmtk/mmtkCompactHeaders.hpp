// A compact header has the class in its top 22 bits, and MMTk's two forwarding bits are the
// topmost. So only the low 20 bits of a narrow class pointer may be used, which reach a gigabyte of
// classes. Each function changes nothing unless the heap is MMTk's and headers are compact.

#ifndef SHARE_GC_MMTK_MMTKCOMPACTHEADERS_HPP
#define SHARE_GC_MMTK_MMTKCOMPACTHEADERS_HPP

#include "memory/allStatic.hpp"
#include "utilities/globalDefinitions.hpp"

class MMTkCompactHeaders : AllStatic {
 public:
  // Lowers CompressedClassSpaceSize to fit behind an archive of so many bytes, and returns it.
  static size_t fit_class_space(size_t archive_bytes, size_t alignment);

  // Takes the least shift with which 22 bits reach all classes, and returns the one to use.
  static int widen_shift(int shift);

  // Ends the process if some class could lie out of reach.
  static void check_class_range();
};

#endif  // SHARE_GC_MMTK_MMTKCOMPACTHEADERS_HPP
