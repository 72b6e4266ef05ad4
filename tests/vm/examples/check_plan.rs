//! A first check of a plan, which is named by the one argument. See `docs/adding-a-plan.md`.

use mmtk::AllocationSemantics;
use numagc_test_vm::{collections, mmtk, Config, Program, Shape, Thread, KIB, MIB};

const HEAP_BYTES: usize = 6 * MIB;
const SEED: u64 = 7;

fn main() {
    let plan = std::env::args().nth(1).expect("the name of a plan");
    // A panic on one thread would leave the others waiting for it.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        std::process::abort()
    }));
    let mut thread = Config::new(&plan)
        .heap(HEAP_BYTES, HEAP_BYTES)
        .option("numa_topology", "virtual:2")
        .option("verify", true)
        .start();
    the_heap_stays_isomorphic_to_the_shadow(&mut thread);
    allocation_triggers_collections(&mut thread);
    only_a_full_heap_is_out_of_memory(&mut thread);
    eprintln!("{plan} passed, after {:?}", collections());
}

fn the_heap_stays_isomorphic_to_the_shadow(thread: &mut Thread) {
    let program = Program {
        threads: 2,
        steps: 1500,
        live_bytes: HEAP_BYTES / 3,
        ..Program::new(SEED)
    };
    let tally = program.run(thread);
    assert!(tally.checks > 10 && tally.weak_cleared > 0 && tally.finalised > 0);
    let moves_objects = mmtk().get_plan().constraints().moves_objects;
    assert_eq!(tally.moved > 0, moves_objects);
}

/// The random program also asks for collections, so its count of them does not show this.
fn allocation_triggers_collections(thread: &mut Thread) {
    let (before, shape) = (collections().total(), Shape::record(0, 4 * KIB));
    for _ in 0..3 * HEAP_BYTES / shape.bytes {
        thread.allocate(shape);
    }
    assert!(collections().total() >= before + 2);
}

fn only_a_full_heap_is_out_of_memory(thread: &mut Thread) {
    let (list, shape, mut held) = (thread.root(0), Shape::record(1, 4 * KIB), 0);
    while let Some(object) = thread.try_allocate(shape, AllocationSemantics::Default) {
        thread.store(object, 0, list.get());
        list.set(Some(object));
        held += shape.bytes;
        assert!(held <= HEAP_BYTES, "the heap outgrew its limit");
    }
    assert!(held > HEAP_BYTES / 2, "the heap held only {held} bytes");
}
