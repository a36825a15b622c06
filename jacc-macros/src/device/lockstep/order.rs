//! Puts a function's blocks in one line, in which each loop is unbroken.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The blocks that block 0 leads to, in order, and the positions of each loop's among them.
///
/// `None` unless each loop has one way in and one way back, and every block can reach the last.
pub fn linearise(successors: &[Vec<usize>]) -> Option<(Vec<usize>, Vec<RangeInclusive<usize>>)> {
    let mut search = Search::new(successors);
    search.visit(0);
    let Search { forward, backward, .. } = search;
    let loops: Vec<_> = (0..successors.len())
        .filter(|&start| !backward[start].is_empty())
        .map(|start| Some((start, body(start, &forward, &backward)?)))
        .collect::<Option<_>>()?;

    let mut waiting: Vec<_> = forward.iter().map(Vec::len).collect();
    let (mut order, mut ready) = (Vec::new(), vec![0]);
    let mut open: Vec<BTreeSet<usize>> = Vec::new();
    while !ready.is_empty() {
        let is_next = |block| open.last().is_none_or(|rest| rest.contains(block));
        let block = ready.remove(ready.iter().rposition(is_next)?);
        order.push(block);
        open.extend(loops.iter().filter(|it| it.0 == block).map(|it| it.1.clone()));
        open.iter_mut().for_each(|rest| _ = rest.remove(&block));
        open.retain(|rest| !rest.is_empty());
        for &next in successors[block].iter().filter(|&&next| forward[next].contains(&block)) {
            waiting[next] -= 1;
            ready.extend((waiting[next] == 0).then_some(next));
        }
    }

    let position = |block| order.iter().position(|&it| it == block);
    let loops: Vec<_> = loops
        .iter()
        .map(|(start, body)| position(*start).map(|first| first..=first + body.len() - 1))
        .collect::<Option<_>>()?;
    let is_left = |it: &RangeInclusive<usize>| {
        let mut targets = order[it.clone()].iter().flat_map(|&block| &successors[block]);
        targets.any(|&next| position(next) > Some(*it.end()))
    };
    let ends = order.iter().filter(|&&block| successors[block].is_empty());
    (ends.eq(order.last()) && loops.iter().all(is_left)).then_some((order, loops))
}

/// The blocks of the loop that begins at `start`.
fn body(start: usize, forward: &[Vec<usize>], backward: &[Vec<usize>]) -> Option<BTreeSet<usize>> {
    let ([_], &[last]) = (&forward[start][..], &backward[start][..]) else { return None };
    let (mut body, mut rest) = (BTreeSet::from([start]), vec![last]);
    while let Some(block) = rest.pop() {
        if body.insert(block) {
            rest.extend(forward[block].iter().chain(&backward[block]));
        }
    }
    // Otherwise there is a way in that goes around its start.
    (!body.contains(&0)).then_some(body)
}

/// A depth-first search, which sorts each block's predecessors by whether they close a loop.
struct Search<'a> {
    successors: &'a [Vec<usize>],
    /// Set once a block is reached.
    is_open: Vec<Option<bool>>,
    forward: Vec<Vec<usize>>,
    backward: Vec<Vec<usize>>,
}

impl<'a> Search<'a> {
    fn new(successors: &'a [Vec<usize>]) -> Self {
        let none = vec![Vec::new(); successors.len()];
        Search {
            successors,
            is_open: vec![None; none.len()],
            forward: none.clone(),
            backward: none,
        }
    }

    fn visit(&mut self, block: usize) {
        self.is_open[block] = Some(true);
        for &next in &self.successors[block] {
            match self.is_open[next] {
                Some(true) => self.backward[next].push(block),
                Some(false) => self.forward[next].push(block),
                None => {
                    self.forward[next].push(block);
                    self.visit(next);
                }
            }
        }
        self.is_open[block] = Some(false);
    }
}

#[cfg(test)]
mod tests {
    use super::linearise;

    #[test]
    fn a_way_out_of_a_loop_comes_after_all_of_it() {
        let successors = [vec![1], vec![2, 4], vec![1, 3], vec![5], vec![5], vec![]];
        let (order, loops) = linearise(&successors).unwrap();
        assert_eq!((&order[..3], order[5]), (&[0, 1, 2][..], 5));
        assert_eq!((loops.len(), &loops[0]), (1, &(1..=2)));
    }

    #[test]
    fn a_loop_with_two_ways_in_or_none_out_is_refused() {
        assert!(linearise(&[vec![1, 2], vec![2], vec![1, 3], vec![]]).is_none());
        assert!(linearise(&[vec![1, 2], vec![1], vec![]]).is_none());
    }
}
