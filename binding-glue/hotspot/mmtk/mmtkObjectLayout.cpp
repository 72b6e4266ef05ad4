#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkObjectLayout.hpp"
#include "classfile/classLoaderData.hpp"
#include "classfile/javaClasses.hpp"
#include "classfile/vmClasses.hpp"
#include "gc/mmtk/mmtkPrivateMember.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/shared/stringdedup/stringDedup.hpp"
#include "oops/instanceMirrorKlass.hpp"
#include "oops/klass.inline.hpp"
#include "oops/markWord.hpp"

// What the Rust side takes for granted. Each release checks the kinds of class.
STATIC_ASSERT(ClassLoaderData::_claim_none == 0);
STATIC_ASSERT(REF_WEAK == REF_SOFT + 1 && REF_FINAL == REF_SOFT + 2 && REF_PHANTOM == REF_SOFT + 3);
STATIC_ASSERT(markWord::age_shift == 3 && markWord::age_bits == 4 && markWord::unlocked_value == 1);
STATIC_ASSERT(markWord::hash_shift + markWord::hash_bits <= 56);
STATIC_ASSERT(Klass::_lh_header_size_shift == 16 && Klass::_lh_instance_slow_path_bit == 1);
STATIC_ASSERT(sizeof(OopMapBlock) == BytesPerWord);

// A subclass, to reach protected fields.
struct MMTkKlassOffsets : InstanceKlass {
  static void fill_in(MMTkObjectLayout& layout) {
    layout.klass_layout_helper = in_bytes(layout_helper_offset());
    layout.klass_vtable_length = in_bytes(vtable_length_offset());
    layout.klass_vtable = in_bytes(vtable_start_offset());
    layout.klass_itable_length = offset_of(MMTkKlassOffsets, _itable_len);
    layout.klass_oop_map_count = offset_of(MMTkKlassOffsets, _nonstatic_oop_map_size);
    layout.klass_reference_type = in_bytes(reference_type_offset());
    layout.klass_loader_data = in_bytes(class_loader_data_offset());
  }
};

MMTK_PRIVATE_MEMBER(mmtk_claim_field, &ClassLoaderData::_claim, volatile int ClassLoaderData::*);
MMTK_PRIVATE_MEMBER(mmtk_loader_data, &java_lang_ClassLoader::_loader_data_offset, int*);
MMTK_PRIVATE_MEMBER(mmtk_mirror_size, &java_lang_Class::_oop_size_offset, int*);
MMTK_PRIVATE_MEMBER(mmtk_static_count, &java_lang_Class::_static_oop_field_count_offset, int*);

void mmtk_describe_objects() {
  MMTkObjectLayout layout = {};
  layout.klass_pointer = MMTkKlassPointer::Wide;
  if (UseCompressedClassPointers) {
    layout.klass_pointer = MMTkKlassPointer::Narrow;
    layout.klass_base = CompressedKlassPointers::base();
    layout.klass_shift = CompressedKlassPointers::shift();
  }
  layout.array_length = arrayOopDesc::length_offset_in_bytes();
  MMTkKlassOffsets::fill_in(layout);
  const ClassLoaderData* loader = ClassLoaderData::the_null_class_loader_data();
  layout.loader_data_claim = pointer_delta(&(loader->*mmtk_claim_field()), loader, 1);
  layout.loader_loader_data = *mmtk_loader_data();
  layout.mirror_klass = java_lang_Class::klass_offset();
  layout.mirror_size = *mmtk_mirror_size();
  layout.mirror_static_count = *mmtk_static_count();
  layout.mirror_statics = InstanceMirrorKlass::offset_of_static_fields();
  layout.referent = java_lang_ref_Reference::referent_offset();
  layout.next = java_lang_ref_Reference::next_offset();
  layout.discovered = java_lang_ref_Reference::discovered_offset();
  layout.soft_reference_type = REF_SOFT;
  if (StringDedup::is_enabled()) {
    layout.deduplicated_klass = vmClasses::String_klass();
    layout.deduplication_age = StringDeduplicationAgeThreshold;
  }
  MMTkRelease::describe_objects(layout);
  MMTk::calls().describe_objects(&layout);
}
