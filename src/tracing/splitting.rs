//! Which half of its stack a tracer gives away.

/// A stack up to this size is taken to be a path down the graph, and a larger one a list of siblings.
const PATH_EDGES: usize = 64;

/// Moves half of the edges to the end of `half`, and keeps the order of both halves.
///
/// Of many siblings it moves the older half, so that neighbours stay together. Of a path it moves
/// every other edge, starting with the oldest. The older half of a path would hold nearly all of the
/// work again and again, so one worker after another would walk the top of a tree alone.
pub(crate) fn split<E: Copy>(stack: &mut Vec<E>, half: &mut Vec<E>) {
    let moved = stack.len() / 2;
    if stack.len() > PATH_EDGES {
        return half.extend(stack.drain(..moved));
    }
    half.extend(stack.iter().step_by(2).take(moved));
    let kept = stack.len() - moved;
    for index in 0..kept {
        stack[index] = stack[(2 * index + 1).min(stack.len() - 1)];
    }
    stack.truncate(kept);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_split_by_turns_and_siblings_in_the_middle() {
        let halves = |edges: usize| {
            let (mut stack, mut half) = (Vec::from_iter(0..edges), Vec::new());
            split(&mut stack, &mut half);
            [half, stack]
        };
        assert_eq!(halves(4), [vec![0, 2], vec![1, 3]]);
        assert_eq!(halves(5), [vec![0, 2], vec![1, 3, 4]]);
        assert_eq!(halves(101), [0..50, 50..101].map(Vec::from_iter));
    }
}
