//! Which units are promised to some value at each point.
//!
//! A segment tree over groups of points holds a mask in each node, so that one logarithmic query answers for all units.
//! What covers only part of a group is noted point by point.

use std::ops::Range;

use super::liveness::{Point, Span};
use super::units::Mask;

#[derive(Clone, Copy, Default)]
struct Node {
    everywhere: Mask,
    somewhere: Mask,
}

/// The points in a leaf of the tree.
const GROUP: usize = 16;

pub struct Occupancy {
    points: Vec<Mask>,
    /// The root is at 1, and the second half are the leaves.
    nodes: Vec<Node>,
}

/// The whole groups in a span, and the points before and after them, which each lie in one group.
fn divide(span: Span) -> (Range<usize>, impl Iterator<Item = Range<usize>>) {
    let (start, end) = (span.start as usize, span.end as usize);
    let low = start.next_multiple_of(GROUP).min(end);
    let high = (end / GROUP * GROUP).max(low);
    (low / GROUP..high / GROUP, [start..low, high..end].into_iter().filter(|part| !part.is_empty()))
}

impl Occupancy {
    pub fn new(points: Point) -> Occupancy {
        let leaves = ((points as usize).div_ceil(GROUP) + 2).next_power_of_two();
        Occupancy { points: vec![0; points as usize], nodes: vec![Node::default(); 2 * leaves] }
    }

    pub fn claim(&mut self, span: Span, units: Mask) {
        let (groups, parts) = divide(span);
        for part in parts {
            let mut node = self.leaf(part.start / GROUP);
            self.points[part].iter_mut().for_each(|point| *point |= units);
            while node > 0 && self.nodes[node].somewhere & units != units {
                self.nodes[node].somewhere |= units;
                node /= 2;
            }
        }
        if !groups.is_empty() {
            self.claim_groups(groups, units);
        }
    }

    /// The units claimed anywhere in a span.
    pub fn claimed(&self, span: Span) -> Mask {
        let (groups, parts) = divide(span);
        let mut found = if groups.is_empty() { 0 } else { self.claimed_in_groups(groups) };
        for part in parts {
            let mut node = self.leaf(part.start / GROUP);
            found = self.points[part].iter().fold(found, |all, point| all | point);
            while node > 0 {
                found |= self.nodes[node].everywhere;
                node /= 2;
            }
        }
        found
    }

    fn leaf(&self, group: usize) -> usize {
        self.nodes.len() / 2 + group + 1
    }

    /// The leaves on either side of some groups. They climb until they are siblings, passing all that lies between.
    fn fences(&self, groups: Range<usize>) -> (usize, usize) {
        (self.leaf(groups.start) - 1, self.leaf(groups.end))
    }

    fn claim_groups(&mut self, groups: Range<usize>, units: Mask) {
        let (mut left, mut right) = self.fences(groups);
        let (mut under_left, mut under_right) = (0, 0);
        while left ^ right != 1 {
            for (inside, node, under) in
                [(left & 1 == 0, left ^ 1, &mut under_left), (right & 1 == 1, right ^ 1, &mut under_right)]
            {
                if inside {
                    self.nodes[node].everywhere |= units;
                    self.nodes[node].somewhere |= units;
                    *under = units;
                }
            }
            (left, right) = (left / 2, right / 2);
            self.nodes[left].somewhere |= under_left;
            self.nodes[right].somewhere |= under_right;
        }
        while left > 1 {
            left /= 2;
            self.nodes[left].somewhere |= units;
        }
    }

    fn claimed_in_groups(&self, groups: Range<usize>) -> Mask {
        let (mut left, mut right) = self.fences(groups);
        let (mut found, mut under_left, mut under_right) = (0, 0, 0);
        while left ^ right != 1 {
            if left & 1 == 0 {
                found |= self.nodes[left ^ 1].somewhere;
                under_left = !0;
            }
            if right & 1 == 1 {
                found |= self.nodes[right ^ 1].somewhere;
                under_right = !0;
            }
            (left, right) = (left / 2, right / 2);
            found |= self.nodes[left].everywhere & under_left | self.nodes[right].everywhere & under_right;
        }
        while left > 1 {
            left /= 2;
            found |= self.nodes[left].everywhere;
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_array() {
        let mut rng = fastrand::Rng::with_seed(1);
        for points in 1..200 {
            let (mut tree, mut plain) = (Occupancy::new(points), vec![0; points as usize]);
            for unit in 0..64 {
                let [claim, query] = [(); 2].map(|()| {
                    let start = rng.u32(..points);
                    Span { start, end: rng.u32(start + 1..=points) }
                });
                tree.claim(claim, 1 << unit);
                (claim.start..claim.end).for_each(|point| plain[point as usize] |= 1 << unit);
                let expected = (query.start..query.end).fold(0, |all, point| all | plain[point as usize]);
                assert_eq!(tree.claimed(query), expected);
            }
        }
    }
}
