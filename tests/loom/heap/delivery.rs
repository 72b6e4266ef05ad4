//! A thread stands for a packet, and joining them all for the end of the stage.

use crate::channels::{Channels, Sent};
use loom::thread;
use std::sync::{Arc, Mutex};

const TO: usize = 2;

struct Post {
    channels: Channels<u32>,
    delivered: Mutex<Vec<u32>>,
}

impl Post {
    /// Has each sender send a message 0 once, since loom must see the queue made before it is shared.
    fn new(capacity: usize) -> Arc<Self> {
        let post = Self {
            channels: Channels::new(TO + 1, capacity),
            delivered: Mutex::default(),
        };
        (0..TO).for_each(|from| post.send(from, 0));
        post.delivered.lock().unwrap().clear();
        Arc::new(post)
    }

    fn deliver(&self, message: u32) {
        self.delivered.lock().unwrap().push(message);
    }

    fn receive(&self) {
        self.channels.receive(TO, |message| self.deliver(message));
    }

    /// The receiver that a sender must arrange for runs next in the sender's thread.
    fn send(&self, from: usize, message: u32) {
        if self.send_and_owe(from, message) {
            self.receive();
        }
    }

    fn send_and_owe(&self, from: usize, message: u32) -> bool {
        match self.channels.send(from, TO, message) {
            Sent::NeedsReceiver => return true,
            Sent::Queued => {}
            Sent::Full(message) => self.deliver(message),
        }
        false
    }

    fn assert_delivered_once(&self, messages: &[u32]) {
        let mut delivered = self.delivered.lock().unwrap();
        delivered.sort_unstable();
        assert_eq!(*delivered, messages);
        assert!(!self.channels.is_ringing(TO));
    }
}

fn check(capacity: usize, other: fn(&Post), own: fn(&Post), messages: &'static [u32]) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(3);
    model.check(move || {
        let post = Post::new(capacity);
        let shared = post.clone();
        let other = thread::spawn(move || other(&shared));
        own(&post);
        other.join().unwrap();
        post.assert_delivered_once(messages);
    });
}

#[test]
fn messages_from_two_nodes_are_all_delivered_before_the_stage_ends() {
    check(
        2,
        |post| post.send(0, 1),
        |post| [2, 3].into_iter().for_each(|message| post.send(1, message)),
        &[1, 2, 3],
    );
}

#[test]
fn two_workers_of_one_node_lose_nothing_in_a_full_channel() {
    check(
        1,
        |post| post.send(0, 1),
        |post| [2, 3].into_iter().for_each(|message| post.send(0, message)),
        &[1, 2, 3],
    );
}

#[test]
fn a_worker_that_polls_takes_no_message_twice_and_strands_none() {
    let send_three = |post: &Post| {
        let owed = (1..=3)
            .filter(|&message| post.send_and_owe(0, message))
            .count();
        (0..owed).for_each(|_| post.receive());
    };
    check(2, Post::receive, send_three, &[1, 2, 3]);
}
