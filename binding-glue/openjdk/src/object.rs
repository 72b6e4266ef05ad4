//! The size and the references of a Java object, read from HotSpot's own class structures.
//!
//! An object is a mark word, a class pointer, for an array its length, and the fields. A class's
//! layout helper is positive for instances, and then their size. For arrays it is negative, and
//! packs the kind of element, the header's size and the element's. The references of an instance
//! are runs of slots, listed as oop maps behind the class's vtable and itable.

use crate::abi::{hotspot, ObjectLayout, SlotSink};
use crate::binding::ALIGNMENT;
use crate::init_cell::InitCell;
use crate::slot::{compressed, slot_bytes, JavaSlot};
use mmtk::util::constants::BYTES_IN_WORD;
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::SlotVisitor;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const KLASS_OFFSET: usize = BYTES_IN_WORD;

/// Set in the layout helper of instances that compiled code cannot allocate, mirrors among them.
const SLOW_PATH: i32 = 1;

/// Layout helpers below this are those of reference arrays.
const PRIMITIVE_ARRAYS: i32 = -1 << 30;

/// HotSpot's `KlassID` of `java.lang.ref.Reference` and its subclasses.
const REFERENCE_ID: u32 = 1;

/// HotSpot's `KlassID` of `java.lang.Class`, whose instances end in their class's static fields.
const MIRROR_ID: u32 = 2;

/// HotSpot's `KlassID` of `java.lang.ClassLoader` and its subclasses.
const LOADER_ID: u32 = 3;

// SAFETY: the layout is numbers and flags, for which zero is valid.
static LAYOUT: InitCell<ObjectLayout> = InitCell::new(unsafe { std::mem::zeroed() });

/// # Safety
/// No collection or heap walk has begun yet.
pub unsafe extern "C" fn describe(layout: &ObjectLayout) {
    LAYOUT.set(*layout);
}

#[repr(C)]
#[derive(Clone, Copy)]
struct OopMap {
    offset: u32,
    count: u32,
}

/// Reads a field that no thread writes during a collection.
#[inline(always)]
fn read<T: Copy>(holder: Address, offset: usize) -> T {
    // SAFETY: every caller in this module passes an object or a class, and the offset that HotSpot
    // gave for a field of type `T` in it.
    unsafe { (holder + offset).load() }
}

#[inline(always)]
fn klass_of(object: Address) -> Address {
    let layout = LAYOUT.get();
    if layout.compressed_klass {
        layout.klass_base + ((read::<u32>(object, KLASS_OFFSET) as usize) << layout.klass_shift)
    } else {
        read(object, KLASS_OFFSET)
    }
}

#[inline(always)]
fn layout_helper(klass: Address) -> i32 {
    read(klass, LAYOUT.get().klass_layout_helper)
}

#[inline(always)]
fn read_count(holder: Address, offset: usize) -> usize {
    read::<u32>(holder, offset) as usize
}

/// Where an array's elements lie.
#[inline(always)]
fn elements(array: Address, helper: i32) -> Range<Address> {
    let start = array + (helper >> 16) as u8 as usize;
    let log_element_bytes = helper as u8;
    start..start + (read_count(array, LAYOUT.get().array_length) << log_element_bytes)
}

#[inline(always)]
pub fn size(object: ObjectReference) -> usize {
    let object = object.to_raw_address();
    let klass = klass_of(object);
    let helper = layout_helper(klass);
    if helper < 0 {
        (elements(object, helper).end - object).next_multiple_of(ALIGNMENT)
    } else if helper & SLOW_PATH == 0 {
        helper as usize
    } else if read::<u32>(klass, LAYOUT.get().klass_id) == MIRROR_ID {
        read_count(object, LAYOUT.get().mirror_size) * BYTES_IN_WORD
    } else {
        (helper & !SLOW_PATH) as usize
    }
}

#[inline(always)]
pub fn is_reference_array(object: ObjectReference) -> bool {
    layout_helper(klass_of(object.to_raw_address())) < PRIMITIVE_ARRAYS
}

/// Visits every slot, null or not, except the referent of a reference for which `discover` is true.
#[inline(always)]
pub fn scan(
    object: ObjectReference,
    visitor: &mut impl SlotVisitor<JavaSlot>,
    discover: impl FnOnce(Reference) -> bool,
) {
    if compressed() {
        scan_with::<true>(object, visitor, discover)
    } else {
        scan_with::<false>(object, visitor, discover)
    }
}

#[inline(always)]
fn scan_with<const NARROW: bool>(
    object: ObjectReference,
    visitor: &mut impl SlotVisitor<JavaSlot>,
    discover: impl FnOnce(Reference) -> bool,
) {
    let layout = LAYOUT.get();
    let start = object.to_raw_address();
    let klass = klass_of(start);
    let helper = layout_helper(klass);
    if helper < 0 {
        if helper < PRIMITIVE_ARRAYS {
            visit_run::<NARROW>(elements(start, helper), visitor);
        }
        return;
    }
    let table_words = read_count(klass, layout.klass_vtable_length)
        + read_count(klass, layout.klass_itable_length);
    let maps = klass + layout.klass_vtable + table_words * BYTES_IN_WORD;
    for index in 0..read_count(klass, layout.klass_oop_map_count) {
        let map: OopMap = read(maps, index * size_of::<OopMap>());
        let first = start + map.offset as usize;
        visit_run::<NARROW>(
            first..first + map.count as usize * slot_bytes(NARROW),
            visitor,
        );
    }
    let id = read::<u32>(klass, layout.klass_id);
    if matches!(id, REFERENCE_ID | MIRROR_ID) {
        scan_beyond_maps::<NARROW>(object, id, visitor, discover);
    }
}

/// The slots that oop maps leave out: a mirror's statics, and two fields of a reference.
#[inline(never)]
fn scan_beyond_maps<const NARROW: bool>(
    object: ObjectReference,
    id: u32,
    visitor: &mut impl SlotVisitor<JavaSlot>,
    discover: impl FnOnce(Reference) -> bool,
) {
    if id == MIRROR_ID {
        let mirror = object.to_raw_address();
        let first = mirror + LAYOUT.get().mirror_statics;
        let count = read_count(mirror, LAYOUT.get().mirror_static_count);
        visit_run::<NARROW>(first..first + count * slot_bytes(NARROW), visitor);
    } else {
        let reference = Reference(object);
        visitor.visit_slot(reference.discovered());
        if !discover(reference) {
            visitor.visit_slot(reference.referent());
        }
    }
}

#[inline(always)]
fn visit_run<const NARROW: bool>(run: Range<Address>, visitor: &mut impl SlotVisitor<JavaSlot>) {
    let mut slot = run.start;
    while slot < run.end {
        visitor.visit_slot(JavaSlot::new(slot, NARROW));
        slot += slot_bytes(NARROW);
    }
}

/// Visits the slots of the class loaders that the object keeps loaded, if they are not yet claimed:
/// that of its class, and that which it stands for if it is a mirror or a loader.
#[inline(always)]
pub fn scan_loaders(object: ObjectReference, visitor: &mut impl SlotVisitor<JavaSlot>) {
    let layout = LAYOUT.get();
    let start = object.to_raw_address();
    let klass = klass_of(start);
    scan_loader(read(klass, layout.klass_loader_data), visitor);
    let id = read::<u32>(klass, layout.klass_id);
    if matches!(id, MIRROR_ID | LOADER_ID) {
        // A primitive type has no class, and a loader has no data until it is first used.
        let pointer =
            |holder, offset| Some(read::<Address>(holder, offset)).filter(|to| !to.is_zero());
        let data = match id {
            MIRROR_ID => pointer(start, layout.mirror_klass)
                .and_then(|klass| pointer(klass, layout.klass_loader_data)),
            _ => pointer(start, layout.loader_loader_data),
        };
        if let Some(data) = data {
            scan_loader(data, visitor);
        }
    }
}

#[inline(always)]
fn scan_loader(data: Address, visitor: &mut impl SlotVisitor<JavaSlot>) {
    #[cold]
    fn claim(data: Address, visitor: &mut impl SlotVisitor<JavaSlot>) {
        let mut visit =
            |slots: &[JavaSlot]| slots.iter().for_each(|&slot| visitor.visit_slot(slot));
        (hotspot().scan_loader)(data, SlotSink::new(&mut visit));
    }
    // SAFETY: `data` is a `ClassLoaderData`, whose claim HotSpot changes only atomically while
    // workers trace.
    let claimed: &AtomicU32 = unsafe { (data + LAYOUT.get().loader_data_claim).as_ref() };
    if claimed.load(Relaxed) == 0 {
        claim(data, visitor);
    }
}

/// Visits the elements of a reference array whose addresses lie in `part`.
#[inline(always)]
pub fn scan_array_part(
    array: ObjectReference,
    part: Range<Address>,
    visitor: &mut impl SlotVisitor<JavaSlot>,
) {
    let array = array.to_raw_address();
    let all = elements(array, layout_helper(klass_of(array)));
    let (start, end) = (all.start.max(part.start), all.end.min(part.end));
    if compressed() {
        visit_run::<true>(start.align_up(slot_bytes(true))..end, visitor)
    } else {
        visit_run::<false>(start.align_up(slot_bytes(false))..end, visitor)
    }
}

/// The kinds of reference, strongest first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// An instance of `java.lang.ref.Reference`.
#[derive(Clone, Copy)]
pub struct Reference(pub ObjectReference);

impl Reference {
    /// `None` for `Reference` itself, whose referent is an ordinary field.
    pub fn strength(self) -> Option<Strength> {
        let klass = klass_of(self.0.to_raw_address());
        // HotSpot's `ReferenceType`.
        match read::<u8>(klass, LAYOUT.get().klass_reference_type) {
            2 => Some(Strength::Soft),
            3 => Some(Strength::Weak),
            4 => Some(Strength::Final),
            5 => Some(Strength::Phantom),
            _ => None,
        }
    }

    fn field(self, offset: usize) -> JavaSlot {
        JavaSlot::in_heap(self.0.to_raw_address() + offset)
    }

    pub fn referent(self) -> JavaSlot {
        self.field(LAYOUT.get().referent)
    }

    /// Null while a final reference is still active.
    pub fn next(self) -> JavaSlot {
        self.field(LAYOUT.get().next)
    }

    /// The link in the pending list.
    pub fn discovered(self) -> JavaSlot {
        self.field(LAYOUT.get().discovered)
    }
}
