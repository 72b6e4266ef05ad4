// Reaches a private member of one of HotSpot's classes, which an explicit instantiation may name.
// An edit of the class's header would have nearly all of HotSpot rebuilt.

#ifndef SHARE_GC_MMTK_MMTKPRIVATEMEMBER_HPP
#define SHARE_GC_MMTK_MMTKPRIVATEMEMBER_HPP

// Defines a function `name`, which returns `pointer`. Its type comes last.
#define MMTK_PRIVATE_MEMBER(name, pointer, ...)  \
  using name##_type = __VA_ARGS__;               \
  name##_type name();                            \
  template <name##_type member>                  \
  struct name##_holder {                         \
    friend name##_type name() { return member; } \
  };                                             \
  template struct name##_holder<pointer>

#endif  // SHARE_GC_MMTK_MMTKPRIVATEMEMBER_HPP
