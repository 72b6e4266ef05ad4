//! Objects that are roots for ever. They lie wherever the plan keeps objects that do not move.

use super::space::Policy;
use crate::memory::Role;
use crate::util::ObjectReference;
use crate::vm::VMBinding;
use std::sync::Mutex;

#[derive(Default)]
pub(crate) struct Immortal(Mutex<Vec<ObjectReference>>);

impl Immortal {
    pub fn objects(&self) -> Vec<ObjectReference> {
        self.0.lock().unwrap().clone()
    }
}

impl<VM: VMBinding> Policy<VM> for Immortal {
    const NAME: &'static str = "immortal";
    const MOVES: bool = false;

    fn holds(_: Role) -> bool {
        false
    }

    fn allocated(&self, object: ObjectReference) {
        self.0.lock().unwrap().push(object);
    }
}
