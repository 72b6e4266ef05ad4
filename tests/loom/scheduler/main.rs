//! Parking, waking and termination. In every test, a lost wake-up is a deadlock, and a stage that
//! ends early fails an assertion or is a data race.

#[allow(dead_code, reason = "the model needs no hints")]
#[path = "../../../src/scheduling/protocol/parking.rs"]
mod parking;
#[path = "../../../src/scheduling/protocol/terminator.rs"]
mod terminator;
#[allow(dead_code, reason = "the model needs no hints")]
#[path = "../../../src/scheduling/protocol/worker_pool.rs"]
mod worker_pool;
#[allow(dead_code, reason = "the model needs no hints")]
#[path = "../../../src/scheduling/protocol/worker_set.rs"]
mod worker_set;

mod model;
mod sync;

use model::Stage::{Designated, Narrow, Packets, Parent};
use model::{check, Scenario, Stage, World};

fn stages(stages: &'static [Stage]) -> Scenario {
    Scenario {
        stages,
        spins: false,
        nodes: [0, 1],
    }
}

fn collect(world: &World, woken: usize) {
    let before = world.counts.lock().unwrap().collections;
    world.request_collection(woken);
    world.wait_until(|counts| counts.collections > before);
}

fn packets_run(world: &World) -> usize {
    world.counts.lock().unwrap().packets_run
}

#[test]
fn a_mutators_packet_is_run_whether_workers_sleep_or_spin() {
    for spins in [false, true] {
        check(
            Scenario {
                spins,
                ..stages(&[])
            },
            |world| {
                world.with_workers(|| {
                    world.add();
                    world.wait_until(|counts| counts.packets_run == 1);
                });
            },
        );
    }
}

#[test]
fn a_stage_ends_only_after_its_packets_and_their_children() {
    for nodes in [[0, 0], [0, 1]] {
        check(
            Scenario {
                nodes,
                ..stages(&[Parent, Packets(2)])
            },
            |world| {
                world.with_workers(|| collect(world, 0));
                assert_eq!(packets_run(world), 4);
            },
        );
    }
}

#[test]
fn a_packet_meant_for_one_worker_wakes_that_worker_even_beyond_the_limit() {
    check(stages(&[Narrow, Designated(1), Packets(1)]), |world| {
        world.pool.set_single_worker(true);
        world.with_workers(|| collect(world, 0));
        assert_eq!(packets_run(world), 2);
    });
}

#[test]
fn a_bound_packet_wakes_its_worker_despite_single_worker_mode_and_a_spinner() {
    check(
        Scenario {
            spins: true,
            ..stages(&[])
        },
        |world| {
            world.pool.set_single_worker(true);
            world.with_workers(|| {
                world.add_bound(1);
                world.wait_until(|counts| counts.packets_run == 1);
            });
        },
    );
}

#[test]
fn a_late_worker_neither_misses_nor_disturbs_the_next_collection() {
    let on_one_node = Scenario {
        nodes: [0, 0],
        ..stages(&[Packets(1)])
    };
    check(on_one_node, |world| {
        world.with_workers(|| [0, 1].into_iter().for_each(|woken| collect(world, woken)));
        assert_eq!(packets_run(world), 2);
    });
}

#[test]
fn a_packet_added_in_single_worker_mode_is_run() {
    check(stages(&[Narrow]), |world| {
        world.pool.set_single_worker(true);
        world.with_workers(|| {
            world.request_collection(1);
            world.add();
            world.wait_until(|counts| counts.packets_run == 1 && counts.collections == 1);
        });
    });
}

#[test]
fn a_spinner_beyond_the_limit_hands_a_packet_over() {
    check(
        Scenario {
            spins: true,
            ..stages(&[Narrow])
        },
        |world| {
            world.with_workers(|| {
                collect(world, 0);
                world.add();
                world.wait_until(|counts| counts.packets_run == 1);
            });
        },
    );
}

#[test]
fn a_collection_requested_before_shutdown_is_finished_first() {
    check(stages(&[Packets(1)]), |world| {
        world.with_workers(|| world.request_collection(0));
        assert_eq!(world.counts.lock().unwrap().collections, 1);
    });
}

#[test]
fn a_request_made_while_the_workers_are_gone_is_kept_for_their_successors() {
    check(stages(&[]), |world| {
        world.shut_down_alone();
        world.request_collection(0);
        world.pool.restart();
        world.with_workers(|| world.wait_until(|counts| counts.collections == 1));
    });
}
