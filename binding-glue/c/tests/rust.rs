//! The interface from Rust. A process has one heap, so this is one test.

use bibop::{Config, Contents, Error, Kind, Source, Thread};
use std::ptr::null_mut;

#[repr(C)]
struct Node {
    next: *mut Node,
    id: usize,
}

fn keep_a_list_while_making_garbage(source: Source) {
    let thread = Thread::register().unwrap();
    let mut pump = thread.pump(source);
    let mut list = null_mut();
    for id in 0..100_000 {
        let node = pump.allocate().unwrap().cast::<Node>();
        // SAFETY: the object is new, and as large as a node.
        unsafe { node.write(Node { next: list, id }) };
        list = node.as_ptr();
        thread.allocate(id % 700, Contents::NoPointers).unwrap();
    }
    assert_eq!(bibop::find(list.cast()).unwrap().tag, 9);
    for id in (0..100_000).rev() {
        // SAFETY: this thread's stack or registers have held the list all along.
        let node = unsafe { &*list };
        assert_eq!(node.id, id);
        list = node.next;
    }
}

#[test]
fn lists_on_the_stacks_of_rust_threads_survive() {
    assert!(matches!(Thread::register(), Err(Error::Misuse(_))));
    bibop::start(Config {
        max_bytes: 16 << 20,
        ..Config::default()
    })
    .unwrap();
    let kind = Kind {
        bytes: size_of::<Node>(),
        pointers: 0b01,
        tag: 9,
        ..Kind::default()
    };
    // SAFETY: the kind has no tracer.
    let source = unsafe { Source::new(kind) }.unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| keep_a_list_while_making_garbage(source));
        }
    });
    assert!(bibop::statistics().unwrap().collections >= 8);
}
