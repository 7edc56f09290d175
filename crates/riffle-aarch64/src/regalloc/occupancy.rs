//! Which units are promised to some value at each point.
//!
//! A segment tree over the points holds a mask in each node, so that one logarithmic query answers for all units.

use super::liveness::{Point, Span};
use super::units::Mask;

#[derive(Clone, Copy, Default)]
struct Node {
    everywhere: Mask,
    somewhere: Mask,
}

pub struct Occupancy {
    /// The root is at 1, and the second half are the leaves.
    nodes: Vec<Node>,
}

impl Occupancy {
    pub fn new(points: Point) -> Occupancy {
        Occupancy { nodes: vec![Node::default(); 2 * (points as usize + 2).next_power_of_two()] }
    }

    /// The leaves on either side of a span. They climb until they are siblings, passing all that lies between.
    fn fences(&self, span: Span) -> (usize, usize) {
        let leaves = self.nodes.len() / 2;
        (leaves + span.start as usize, leaves + span.end as usize + 1)
    }

    pub fn claim(&mut self, span: Span, units: Mask) {
        let (mut left, mut right) = self.fences(span);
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

    /// The units claimed anywhere in a span, which must not be empty.
    pub fn claimed(&self, span: Span) -> Mask {
        let (mut left, mut right) = self.fences(span);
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
        for points in 1..70 {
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
