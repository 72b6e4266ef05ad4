#include "precompiled.hpp"
#include "gc/mmtk/mmtkObjectLayout.hpp"
#include "classfile/classLoaderData.hpp"
#include "classfile/javaClasses.hpp"
#include "oops/compressedOops.hpp"
#include "oops/instanceMirrorKlass.hpp"
#include "oops/klass.inline.hpp"
#include "oops/markWord.hpp"

// What `object.rs` takes for granted.
STATIC_ASSERT(InstanceRefKlassID == 1 && InstanceMirrorKlassID == 2);
STATIC_ASSERT(InstanceClassLoaderKlassID == 3 && ClassLoaderData::_claim_none == 0);
STATIC_ASSERT(REF_SOFT == 2 && REF_WEAK == 3 && REF_FINAL == 4 && REF_PHANTOM == 5);
STATIC_ASSERT(markWord::age_shift == 3 && markWord::age_bits == 4 && markWord::unlocked_value == 1);
STATIC_ASSERT(markWord::hash_shift + markWord::hash_bits <= 56);
STATIC_ASSERT(Klass::_lh_header_size_shift == 16 && Klass::_lh_instance_slow_path_bit == 1);
STATIC_ASSERT(sizeof(OopMapBlock) == BytesPerWord && sizeof(KlassID) == BytesPerInt);

// A subclass, to reach protected fields.
struct MMTkKlassOffsets : InstanceKlass {
  static void fill_in(MMTkObjectLayout& layout) {
    layout.klass_layout_helper = in_bytes(layout_helper_offset());
    layout.klass_id = offset_of(MMTkKlassOffsets, _id);
    layout.klass_vtable_length = in_bytes(vtable_length_offset());
    layout.klass_vtable = in_bytes(vtable_start_offset());
    layout.klass_itable_length = offset_of(MMTkKlassOffsets, _itable_len);
    layout.klass_oop_map_count = offset_of(MMTkKlassOffsets, _nonstatic_oop_map_size);
    layout.klass_reference_type = in_bytes(reference_type_offset());
    layout.klass_loader_data = in_bytes(class_loader_data_offset());
  }
};

// An explicit instantiation may name a private field. An edit of its header would have nearly all
// of HotSpot rebuilt.
using MMTkClaimField = volatile int ClassLoaderData::*;
MMTkClaimField mmtk_claim_field();
template <MMTkClaimField field>
struct MMTkLoaderClaim {
  friend MMTkClaimField mmtk_claim_field() { return field; }
};
template struct MMTkLoaderClaim<&ClassLoaderData::_claim>;

MMTkObjectLayout mmtk_object_layout() {
  MMTkObjectLayout layout;
  layout.klass_base = CompressedKlassPointers::base();
  layout.klass_shift = CompressedKlassPointers::shift();
  layout.compressed_klass = UseCompressedClassPointers;
  layout.array_length = arrayOopDesc::length_offset_in_bytes();
  MMTkKlassOffsets::fill_in(layout);
  const ClassLoaderData* loader = ClassLoaderData::the_null_class_loader_data();
  layout.loader_data_claim = pointer_delta(&(loader->*mmtk_claim_field()), loader, 1);
  layout.loader_loader_data =
      JavaClasses::compute_injected_offset(JavaClasses::java_lang_ClassLoader_loader_data_enum);
  layout.mirror_klass = java_lang_Class::klass_offset();
  layout.mirror_size =
      JavaClasses::compute_injected_offset(JavaClasses::java_lang_Class_oop_size_enum);
  layout.mirror_static_count = JavaClasses::compute_injected_offset(
      JavaClasses::java_lang_Class_static_oop_field_count_enum);
  layout.mirror_statics = InstanceMirrorKlass::offset_of_static_fields();
  layout.referent = java_lang_ref_Reference::referent_offset();
  layout.next = java_lang_ref_Reference::next_offset();
  layout.discovered = java_lang_ref_Reference::discovered_offset();
  return layout;
}
