//! `MMTK_VERIFY`: the slow and obvious twin of the trace, on one thread.
//!
//! It walks all that the roots reach. Every reference must point at the start of an object, in a part
//! of the heap that is in use. Each kind of heap says what that means, and adds [`Rules`] of its own.

use super::tracer::EachSlot;
use crate::memory::{Bitmap, SideTable, Span};
use crate::object::bytes_of;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{ObjectModel, Scanning, VMBinding};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Before,
    /// The binding has yet to run its barrier on what it stored during the collection.
    After,
}

/// What is wrong, as a clause that follows the object's address.
pub(crate) type Fault = &'static str;

pub(crate) trait Rules<VM: VMBinding> {
    fn span(&self) -> Span;

    /// For an address in the span: how far an object that starts there may reach.
    fn bound(&self, object: ObjectReference) -> Result<Address, Fault>;

    /// For a reference to a sound object, before a collection.
    fn check_edge(
        &self,
        _holder: ObjectReference,
        _slot: VM::VMSlot,
        _target: ObjectReference,
    ) -> Result<(), Fault> {
        Ok(())
    }
}

/// Ends the process, with a message, unless the heap is sound.
pub(crate) fn verify<VM: VMBinding>(
    rules: &impl Rules<VM>,
    tls: VMWorkerThread,
    roots: impl Iterator<Item = ObjectReference>,
    moment: Moment,
) {
    if let Err(fault) = walk(rules, tls, roots, moment) {
        let when = if moment == Moment::Before {
            "before"
        } else {
            "after"
        };
        eprintln!("numagc: MMTK_VERIFY found a corrupt heap {when} a collection: {fault}");
        std::process::abort();
    }
}

fn walk<VM: VMBinding>(
    rules: &impl Rules<VM>,
    tls: VMWorkerThread,
    roots: impl Iterator<Item = ObjectReference>,
    moment: Moment,
) -> Result<(), String> {
    let seen = SideTable::temporary(rules.span().range());
    let seen = Bitmap(seen.expect("address space for MMTK_VERIFY's bitmap"));
    let reach = |object: ObjectReference, pending: &mut Vec<_>| {
        let start = object.to_raw_address();
        if !rules.span().contains(start) {
            return Err("which is outside the heap");
        }
        if !seen.get(start) {
            let room = rules.bound(object)? - start;
            if !VM::VMObjectModel::is_object_sane(object) || bytes_of::<VM>(object) > room {
                return Err("which is not a valid object");
            }
            seen.set(start);
            pending.push(object);
        }
        Ok(())
    };
    let (mut pending, mut slots) = (Vec::new(), Vec::new());
    for root in roots {
        reach(root, &mut pending).map_err(|fault| format!("a root refers to {root}, {fault}"))?;
    }
    while let Some(holder) = pending.pop() {
        VM::VMScanning::scan_object_strongly(tls, holder, &mut EachSlot(|slot| slots.push(slot)));
        for slot in slots.drain(..) {
            let Some(target) = slot.load() else { continue };
            let check_edge = |()| match moment {
                Moment::Before => rules.check_edge(holder, slot, target),
                Moment::After => Ok(()),
            };
            (reach(target, &mut pending).and_then(check_edge))
                .map_err(|fault| format!("{slot:?} of {holder} refers to {target}, {fault}"))?;
        }
    }
    Ok(())
}
