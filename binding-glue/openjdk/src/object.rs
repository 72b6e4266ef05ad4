//! The size and the references of a Java object, read from HotSpot's own class structures.
//!
//! An object is a mark word, a class pointer unless that is in the mark word, for an array its length,
//! and the fields. A class's layout helper is positive for instances, and then their size. For arrays it is negative, and
//! packs the kind of element, the header's size and the element's. The references of an instance
//! are runs of slots, listed as oop maps behind the class's vtable and itable.

use crate::abi::{hotspot, KlassPointer, ObjectLayout, SlotSink, Subclasses};
use crate::binding::ALIGNMENT;
use crate::init_cell::InitCell;
use crate::slot::{compressed, slot_bytes, JavaSlot};
use mmtk::util::constants::{BITS_IN_WORD, BYTES_IN_WORD};
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::SlotVisitor;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

const KLASS_OFFSET: usize = BYTES_IN_WORD;

/// The class in a compact header, without the forwarding bits above it.
const COMPACT_KLASS_SHIFT: usize = 42;
const COMPACT_KLASS_MASK: usize = (1 << 20) - 1;

/// Set in the layout helper of instances that compiled code cannot allocate, mirrors among them.
const SLOW_PATH: i32 = 1;

/// Layout helpers below this are those of reference arrays.
const PRIMITIVE_ARRAYS: i32 = -1 << 30;

/// HotSpot's kind for most classes of instances.
const ORDINARY: u16 = 0;

/// That for `java.lang.ref.Reference` and its subclasses.
const REFERENCE: u16 = 1;

/// That for `java.lang.Class`, whose instances end in their class's static fields.
const MIRROR: u16 = 2;

/// That for `java.lang.ClassLoader` and its subclasses.
const LOADER: u16 = 3;

/// That for the objects that hold a virtual thread's frames. They end in a stack, and a bitmap with a
/// bit for each place where the stack could have a slot.
const STACK_CHUNK: u16 = 4;

// SAFETY: the layout is numbers and flags, for which zero is valid.
static LAYOUT: InitCell<ObjectLayout> = InitCell::new(unsafe { std::mem::zeroed() });

/// # Safety
/// No collection or heap walk has begun yet.
pub unsafe extern "C" fn describe(layout: &ObjectLayout) {
    LAYOUT.set(*layout);
    KLASS_FIELD.set(KlassField::of(layout));
}

/// Where an object keeps its class, in a form that needs no branch.
#[derive(Clone, Copy)]
struct KlassField {
    /// That of the word that holds it.
    offset: usize,
    /// Rotating that word to the right and then masking it gives the class's distance from `base`.
    rotation: u32,
    mask: usize,
    base: Address,
}

static KLASS_FIELD: InitCell<KlassField> = InitCell::new(KlassField::WIDE);

impl KlassField {
    const WIDE: Self = Self {
        offset: KLASS_OFFSET,
        rotation: 0,
        mask: usize::MAX,
        base: Address::ZERO,
    };

    fn of(layout: &ObjectLayout) -> Self {
        let (offset, first_bit, mask) = match layout.klass_pointer {
            KlassPointer::Wide => return Self::WIDE,
            KlassPointer::Narrow => (KLASS_OFFSET, 0, u32::MAX as usize),
            KlassPointer::Compact => (0, COMPACT_KLASS_SHIFT, COMPACT_KLASS_MASK),
        };
        Self {
            offset,
            rotation: ((BITS_IN_WORD + first_bit - layout.klass_shift as usize) % BITS_IN_WORD)
                as u32,
            mask: mask << layout.klass_shift,
            base: layout.klass_base,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
struct OopMap {
    offset: u32,
    count: u32,
}

/// Reads a field that no thread writes during a collection. Beside the mutators, a few that are null at
/// first may be set meanwhile, and a marker may go by either value.
#[inline(always)]
fn read<T: Copy>(holder: Address, offset: usize) -> T {
    // SAFETY: every caller in this module passes an object or a class, and the offset that HotSpot
    // gave for a field of type `T` in it.
    unsafe { (holder + offset).load() }
}

const LOCK_MASK: usize = 0b11;
/// Or biased. In any other state the word may point to the real header.
const UNLOCKED: usize = 0b01;
const AGE_SHIFT: usize = 3;
const AGE_MASK: usize = 0b1111 << AGE_SHIFT;

#[inline(always)]
pub fn mark_word(object: ObjectReference) -> &'static AtomicUsize {
    // SAFETY: an object starts with its aligned mark word, which workers access only atomically.
    unsafe { object.to_raw_address().as_ref() }
}

#[inline(always)]
pub fn age(object: ObjectReference) -> Option<u8> {
    let mark = mark_word(object).load(Relaxed);
    (mark & LOCK_MASK == UNLOCKED).then_some(((mark & AGE_MASK) >> AGE_SHIFT) as u8)
}

#[inline(always)]
pub fn set_age(copy: ObjectReference, age: u8) {
    let mark = mark_word(copy).load(Relaxed);
    if mark & LOCK_MASK == UNLOCKED {
        mark_word(copy).store(mark & !AGE_MASK | (age as usize) << AGE_SHIFT, Relaxed);
    }
}

#[inline(always)]
fn klass_of(object: Address) -> Address {
    let field = KLASS_FIELD.get();
    // SAFETY: the word is aligned and lies in the object. Others may write to the rest of it meanwhile.
    let word: &AtomicUsize = unsafe { (object + field.offset).as_ref() };
    field.base + (word.load(Relaxed).rotate_right(field.rotation) & field.mask)
}

/// That of an array class may equal `STACK_CHUNK`, in a release that has none.
#[inline(always)]
fn kind(klass: Address) -> u16 {
    read(klass, LAYOUT.get().klass_kind)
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
        elements(object, helper).end.align_up(ALIGNMENT) - object
    } else if helper & SLOW_PATH == 0 {
        helper as usize
    } else {
        unusual_size(object, klass, (helper & !SLOW_PATH) as usize)
    }
}

#[inline(never)]
fn unusual_size(object: Address, klass: Address, field_bytes: usize) -> usize {
    match kind(klass) {
        MIRROR => read_count(object, LAYOUT.get().mirror_size) * BYTES_IN_WORD,
        STACK_CHUNK => {
            let stack_bytes = read_count(object, LAYOUT.get().chunk_stack_words) * BYTES_IN_WORD;
            let bitmap_words = (stack_bytes / slot_bytes(compressed())).div_ceil(BITS_IN_WORD);
            field_bytes + stack_bytes + bitmap_words * BYTES_IN_WORD
        }
        _ => field_bytes,
    }
}

#[inline(always)]
pub fn is_reference_array(object: ObjectReference) -> bool {
    layout_helper(klass_of(object.to_raw_address())) < PRIMITIVE_ARRAYS
}

/// Whether it is a string, and strings are deduplicated.
#[inline(always)]
pub fn is_deduplicated(object: ObjectReference) -> bool {
    let string = LAYOUT.get().deduplicated_klass;
    !string.is_zero() && klass_of(object.to_raw_address()) == string
}

pub fn deduplication_age() -> usize {
    LAYOUT.get().deduplication_age
}

#[inline(always)]
pub fn is_instance_of(object: ObjectReference, classes: &Subclasses) -> bool {
    read::<Address>(klass_of(object.to_raw_address()), classes.offset) == classes.klass
}

#[inline(always)]
pub fn is_stack_chunk(object: ObjectReference) -> bool {
    let klass = klass_of(object.to_raw_address());
    kind(klass) == STACK_CHUNK && layout_helper(klass) > 0
}

/// For a trace. Visits every slot except the referent of a reference for which `discover` is true. It
/// may visit null ones too.
#[inline(always)]
pub fn scan(
    object: ObjectReference,
    visitor: &mut impl SlotVisitor<JavaSlot>,
    discover: impl FnOnce(Reference) -> bool,
) {
    scan_any(object, visitor, Some(discover))
}

/// Visits every slot, and keeps nothing else alive.
#[inline(always)]
pub fn scan_strongly(object: ObjectReference, visitor: &mut impl SlotVisitor<JavaSlot>) {
    scan_any(object, visitor, None::<fn(Reference) -> bool>)
}

#[inline(always)]
fn scan_any(
    object: ObjectReference,
    visitor: &mut impl SlotVisitor<JavaSlot>,
    discover: Option<impl FnOnce(Reference) -> bool>,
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
    discover: Option<impl FnOnce(Reference) -> bool>,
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
    if kind(klass) != ORDINARY {
        scan_beyond_maps::<NARROW>(object, kind(klass), visitor, discover);
    }
}

/// The slots that oop maps leave out: a mirror's statics, two fields of a reference, and a chunk's frames.
#[inline(never)]
fn scan_beyond_maps<const NARROW: bool>(
    object: ObjectReference,
    kind: u16,
    visitor: &mut impl SlotVisitor<JavaSlot>,
    discover: Option<impl FnOnce(Reference) -> bool>,
) {
    match kind {
        MIRROR => {
            let mirror = object.to_raw_address();
            let first = mirror + LAYOUT.get().mirror_statics;
            let count = read_count(mirror, LAYOUT.get().mirror_static_count);
            visit_run::<NARROW>(first..first + count * slot_bytes(NARROW), visitor);
        }
        REFERENCE => {
            let reference = Reference(object);
            visitor.visit_slot(reference.discovered());
            if !discover.is_some_and(|discover| discover(reference)) {
                visitor.visit_slot(reference.referent());
            }
        }
        // Only HotSpot can walk frames.
        STACK_CHUNK => visit_reported(visitor, |sink| {
            (hotspot().scan_stack_chunk)(object, discover.is_some(), sink)
        }),
        _ => {}
    }
}

fn visit_reported(visitor: &mut impl SlotVisitor<JavaSlot>, report: impl FnOnce(SlotSink)) {
    let mut visit = |slots: &[JavaSlot]| slots.iter().for_each(|&slot| visitor.visit_slot(slot));
    report(SlotSink::new(&mut visit));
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
    // A class from an archive has no loader data until it is loaded. A primitive type has no class,
    // and a loader has no data until it is first used.
    let pointer = |holder, offset| Some(read::<Address>(holder, offset)).filter(|to| !to.is_zero());
    if let Some(data) = pointer(klass, layout.klass_loader_data) {
        scan_loader(data, visitor);
    }
    let represented = match kind(klass) {
        MIRROR => pointer(start, layout.mirror_klass)
            .and_then(|klass| pointer(klass, layout.klass_loader_data)),
        LOADER => pointer(start, layout.loader_loader_data),
        _ => None,
    };
    if let Some(data) = represented {
        scan_loader(data, visitor);
    }
}

#[inline(always)]
fn scan_loader(data: Address, visitor: &mut impl SlotVisitor<JavaSlot>) {
    #[cold]
    fn claim(data: Address, visitor: &mut impl SlotVisitor<JavaSlot>) {
        visit_reported(visitor, |sink| (hotspot().scan_loader)(data, sink));
    }
    // SAFETY: `data` is a `ClassLoaderData`, whose claim HotSpot changes only atomically while
    // workers trace or mark.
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
        let reference_type: u8 = read(klass, LAYOUT.get().klass_reference_type);
        match usize::from(reference_type).wrapping_sub(LAYOUT.get().soft_reference_type) {
            0 => Some(Strength::Soft),
            1 => Some(Strength::Weak),
            2 => Some(Strength::Final),
            3 => Some(Strength::Phantom),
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
